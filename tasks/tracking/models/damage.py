"""Verify a whole logged model, and copy one that passes."""

import shutil
from collections.abc import Callable
from pathlib import Path

from transformer.errors import DamagedError, require
from transformer.formats import checksums
from transformer.formats.model_folder import REMEDY, verify_model, weights_in

from ...workspace.folders import Workspace
from ...workspace.outputs import publish, scratch_folder
from ..artifacts import REPORT
from ..registry import Version
from .loading import model_folder

# MLflow writes these two files, so they have no checksums. One that was cut short has lost its last line.
LAST_LINES = {"MLmodel": b"\nutc_time_created: ", "served_model.py": b"\nset_model(ServedModel())"}


def verify_folder(folder: Path) -> None:
    """The weights, and in an MLflow model the code that runs them and the file that describes them."""
    verify_model(weights_in(folder))
    if weights_in(folder) == folder:
        return
    for package in folder.glob("code/*/"):
        checksums.verify(package, remedy=REMEDY)
    for name, last_line in LAST_LINES.items():
        if not ((folder / name).is_file() and last_line in (folder / name).read_bytes()):
            raise DamagedError(f"{folder / name} is damaged.", REMEDY)


def damage_to(version: Version | None) -> DamagedError | None:
    try:
        if version:
            with model_folder(version.run.workspace, str(version)) as folder:
                verify_folder(folder)
    except DamagedError as error:
        return error
    return None


def export(workspace: Workspace, model: str, target: Path, report: Callable[[], str] | None = None) -> None:
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    require(is_free, f"{target} is not empty. Name a new folder.")
    with model_folder(workspace, model) as folder, scratch_folder(target.parent) as copy:
        verify_folder(folder)
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        if report:
            (copy / REPORT).write_text(report(), encoding="utf-8")
        if target.exists():
            target.rmdir()
        publish(copy, target)
