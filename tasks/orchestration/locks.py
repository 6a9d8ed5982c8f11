"""Named locks that hold for everyone who shares a registry."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..workspace.console import console
from ..workspace.folders import Workspace
from ..workspace.outputs import digest


@contextmanager
def lock(workspace: Workspace, name: str) -> Iterator[None]:
    """Wait for the lock. A file lock is enough for a local registry. A remote one needs a lease from Prefect too."""
    path = _folder(workspace) / digest(name)
    try:
        held = FileLock(path).acquire(blocking=False)
    except Timeout:
        console.print(f"Waiting for the lock on the {name}")
        held = FileLock(path).acquire()
    with held, nullcontext() if workspace.database else _lease(name, path):
        yield


def free_abandoned_locks(workspace: Workspace) -> None:
    """Give back the leases of this workspace's dead processes, which others would have to wait out."""
    from .leases import release

    for record in workspace.services.glob("locks/*.lease"):
        with suppress(Timeout), FileLock(record.with_suffix(""), blocking=False):
            release(record)


def _lease(name: str, path: Path) -> AbstractContextManager[None]:
    from .leases import leased

    return leased(name, path.with_suffix(".lease"))


def _folder(workspace: Workspace) -> Path:
    if not workspace.database:
        workspace.make_services_folder()
    folder = (workspace.database.parent if workspace.database else workspace.services) / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run_lock(workspace: Workspace, model: str) -> AbstractContextManager[None]:
    """Held by the flow, so that runs of one model take turns."""
    return lock(workspace, f"run of {model}")


def alias_lock(workspace: Workspace, model: str) -> AbstractContextManager[None]:
    """Held around reading and moving a model's aliases, which MLflow cannot do in one step."""
    return lock(workspace, f"aliases of {model}")
