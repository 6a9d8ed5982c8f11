"""Remember where a local model's files are, because importing MLflow to ask takes seconds.

An answer holds only while MLflow's database stays exactly as it was, so any promotion ends it.
"""

import json
from contextlib import suppress
from pathlib import Path

from ...workspace.folders import Workspace
from ...workspace.outputs import digest

FILE = "lookups.json"


def database_stamp(workspace: Workspace) -> str:
    """It changes when the workspace moves, and with every write, which SQLite counts in its file's first bytes."""
    if not (workspace.database and workspace.database.exists()):
        return ""
    with workspace.database.open("rb") as file:
        header = file.read(100).hex()
    files = sorted(workspace.database.parent.glob(f"{workspace.database.name}*"))
    return digest(header, [(str(file), file.stat().st_mtime_ns) for file in files if file.suffix != ".db-journal"])


def recall(workspace: Workspace, stamp: str, model: str) -> Path | None:
    folder = _answers(workspace, stamp).get(model)
    return workspace.artifacts / folder if folder else None


def remember(workspace: Workspace, stamp: str, model: str, folder: Path | None) -> None:
    """`stamp` is from before MLflow was asked."""
    if stamp and folder and folder.is_relative_to(workspace.artifacts):
        answers = _answers(workspace, stamp) | {model: str(folder.relative_to(workspace.artifacts))}
        with suppress(OSError):
            workspace.artifacts.with_name(FILE).write_text(json.dumps({stamp: answers}), encoding="utf-8")


def _answers(workspace: Workspace, stamp: str) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return json.loads(workspace.artifacts.with_name(FILE).read_bytes()).get(stamp, {})
    return {}
