"""A Prefect server that lasts as long as the command that started it: `python -m` this, with a port."""

import os
import sys
import threading


def exit_with_parent() -> None:
    # Standard input is a pipe from the parent. It closes however the parent ends, even by SIGKILL.
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def serve(port: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    uvicorn.run(create_app(ephemeral=True, final=True), host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    threading.Thread(target=exit_with_parent, daemon=True).start()
    serve(int(sys.argv[1]))
