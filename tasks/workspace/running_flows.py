"""Which of a workspace's flows are running. Each holds a lock, which the system frees if its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .folders import Workspace


@contextmanager
def sign_of_life(workspace: Workspace, flow_run_id: str) -> Iterator[None]:
    workspace.make_services_folder()
    sign = _sign(workspace, flow_run_id)
    sign.parent.mkdir(exist_ok=True)
    with FileLock(sign.with_suffix(".lock")):
        sign.touch()
        try:
            yield
        finally:
            forget(workspace, flow_run_id)


def is_alive(workspace: Workspace) -> dict[str, bool]:
    """For each flow that began here, and has not ended in good order."""
    found: dict[str, bool] = {}
    for sign in _sign(workspace, "*").parent.glob("*.run"):
        try:
            with FileLock(sign.with_suffix(".lock"), blocking=False):
                found |= {sign.stem: False} if sign.exists() else {}
        except Timeout:
            found[sign.stem] = True
    return found


def forget(workspace: Workspace, flow_run_id: str) -> None:
    for suffix in (".run", ".lock"):
        with suppress(OSError):
            _sign(workspace, flow_run_id).with_suffix(suffix).unlink()


def _sign(workspace: Workspace, flow_run_id: str) -> Path:
    return workspace.services / "running" / f"{flow_run_id}.run"
