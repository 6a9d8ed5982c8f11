"""Start and stop the workspace's services, and workers."""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import Literal

from tasks.workspace.folders import Workspace
from transformer.config import check_device_name

from ..options import Device


def up(*, prefect_port: int | None = None, mlflow_port: int | None = None, foreground: bool = False) -> None:
    """Start Prefect, MLflow, the workers and their supervisor on this machine, and deploy the flows.

    Args:
        prefect_port: The default is 4200 if it is free.
        mlflow_port: The default is 5000 if it is free.
        foreground: Stay until Ctrl-C, SIGTERM or `down`, then stop them all: for systemd.
    """
    from ..services.processes import Service
    from ..services.stack import start, stop

    workspace = Workspace.current()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name, where in start(workspace, prefect_port, mlflow_port).items():
        print(f"{name:<8} {where}")
    print("\nRun from the workspace: prefect deployment run ingest-train/default -p recipe=sotu --watch", flush=True)

    if foreground:
        with suppress(KeyboardInterrupt):
            while Service("supervisor", workspace).processes():
                time.sleep(1)
        stop(workspace)


def down() -> None:
    """Stop everything that `up` started in this workspace."""
    from ..services.stack import stop

    print("Stopped the services." if stop(Workspace.current()) else "No services were running.")


def worker(*, pool: Literal["cpu", "gpu"], device: Device = "auto") -> None:
    """Take runs from a pool, until stopped.

    Args:
        pool: A worker on gpu uses a CPU only with --device cpu.
    """
    from tasks.orchestration.pools import DEVICE_VARIABLE, device_on

    from ..services.deployments import deploy
    from ..services.prefect_client import connect_to_prefect

    check_device_name(device)
    workspace = Workspace.current()
    os.environ[DEVICE_VARIABLE] = device
    device_on(pool)
    # Each run starts in an empty folder, so it must be told where the workspace is.
    os.environ.update(HUSTINGS_HOME=str(workspace.home), MLFLOW_TRACKING_URI=workspace.tracking_uri)
    os.environ.setdefault("PREFECT_WORKER_QUERY_SECONDS", "1")
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "WARNING" if sys.stderr.isatty() else "INFO"
    connect_to_prefect(workspace, may_start=False)
    deploy(workspace, unless_deployed=True)

    from ..services.worker import work

    work(workspace, pool)
