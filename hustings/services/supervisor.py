"""Restart the services that die: `python -m` this, in the environment that `up` gives it.

supervisord would leave a dead service's children holding its port, and does not run on Windows.
"""

import time
from datetime import datetime

from tasks.workspace.folders import Workspace

from .stack import NAMES, Stack, turn

POLL_SECONDS = 1
STEADY_SECONDS = 60  # one that dies sooner waits twice as long each time, up to this


def supervise(workspace: Workspace) -> None:
    stack = Stack.running(workspace)
    services = [each for name, each in stack.services().items() if name != "supervisor"] if stack else []
    started, delays = dict.fromkeys(NAMES, -float(STEADY_SECONDS)), dict.fromkeys(NAMES, 0.0)
    folder = workspace.services.stat().st_ino

    while workspace.services.exists() and workspace.services.stat().st_ino == folder:
        for service in services:
            lived = time.monotonic() - started[service.name]
            if not service.is_running() and lived >= delays[service.name]:
                with turn(workspace):
                    service.revive()
                print(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S} Restarted {service.name}", flush=True)
                is_failing = lived < delays[service.name] + STEADY_SECONDS / 4
                delays[service.name] = min(STEADY_SECONDS, 2 * delays[service.name] + 1) if is_failing else 0
                started[service.name] = time.monotonic()
        time.sleep(POLL_SECONDS)

    # The workspace was moved or deleted. Its services would write to the old place.
    for service in reversed(services):
        service.stop()


if __name__ == "__main__":
    supervise(Workspace.current())
