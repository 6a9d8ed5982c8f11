"""Verify a whole logged model."""

from pathlib import Path

from transformer.errors import DamagedError
from transformer.formats import checksums
from transformer.formats.model_folder import REMEDY, verify_model, weights_in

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
