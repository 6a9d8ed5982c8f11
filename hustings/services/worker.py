"""A Prefect worker, with a janitor beside it."""

import asyncio
import os
import signal
import socket
import threading
from contextlib import suppress

import psutil

from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest

from .janitor import Janitor
from .processes import end


def work(workspace: Workspace, pool: str) -> None:
    from prefect.workers.process import ProcessWorker

    janitor = Janitor(workspace)
    janitor.tidy()  # before any run is taken, so that missed ones are gone
    threading.Thread(target=janitor.keep_tidying, daemon=True).start()

    def leave(*_: object) -> None:
        """Prefect's own worker would leave its run as Running."""
        end(lambda: psutil.Process().children(recursive=True))
        with suppress(Exception):
            janitor.mark_dead_runs()
        os._exit(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, leave)
    # A name that lasts over restarts, so that no dead namesake counts as a worker.
    name = f"{socket.gethostname()} {digest(str(workspace.home), os.environ.get('CUDA_VISIBLE_DEVICES'))[:6]}"
    # One run at a time: two would share the cores, and each get half a model from its minutes.
    asyncio.run(ProcessWorker(pool, name=name, limit=1, prefetch_seconds=1).start(printer=console.print))
