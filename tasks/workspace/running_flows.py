"""Which of a workspace's flows are running. Each holds a lock, which the system frees if its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .folders import Workspace


@contextmanager
def marked_running(workspace: Workspace, flow_run_id: str) -> Iterator[None]:
    workspace.make_services_folder()
    marker = _marker(workspace, flow_run_id)
    marker.parent.mkdir(exist_ok=True)
    with FileLock(marker.with_suffix(".lock")):
        marker.touch()
        try:
            yield
        finally:
            forget(workspace, flow_run_id)


def is_alive(workspace: Workspace) -> dict[str, bool]:
    """For each flow that began here, and has not ended in good order."""
    found: dict[str, bool] = {}
    for marker in _marker(workspace, "*").parent.glob("*.run"):
        try:
            with FileLock(marker.with_suffix(".lock"), blocking=False):
                found |= {marker.stem: False} if marker.exists() else {}
        except Timeout:
            found[marker.stem] = True
    return found


def forget(workspace: Workspace, flow_run_id: str) -> None:
    for suffix in (".run", ".lock"):
        with suppress(OSError):
            _marker(workspace, flow_run_id).with_suffix(suffix).unlink()


def _marker(workspace: Workspace, flow_run_id: str) -> Path:
    return workspace.services / "running" / f"{flow_run_id}.run"
