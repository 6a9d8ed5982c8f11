"""Named locks that hold for everyone who shares a registry."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from filelock import FileLock, Timeout

from .console import console
from .outputs import digest
from .workspace import Workspace


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Wait for the lock. It is freed if its holder dies: a file lock at once, Prefect's with its lease."""
    if database := Workspace.current().database:
        folder = database.parent / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        file_lock = FileLock(folder / digest(name))
        try:
            held = file_lock.acquire(blocking=False)
        except Timeout:
            console.print(f"Waiting for the lock on the {name}")
            held = file_lock.acquire()
        with held:
            yield
        return

    from prefect import get_client
    from prefect.concurrency.sync import concurrency

    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(f"hustings {name}", limit=1)
    # A server that restarts may forget the lease, which is no reason to end the work.
    with concurrency(f"hustings {name}", strict=True, lease_duration=60, raise_on_lease_renewal_failure=False):
        yield


def run_lock(model: str) -> AbstractContextManager[None]:
    """Held by the flow, so that runs of one model take turns."""
    return lock(f"run of {model}")


def alias_lock(model: str) -> AbstractContextManager[None]:
    """Held around reading and moving a model's aliases, which MLflow cannot do in one step."""
    return lock(f"aliases of {model}")
