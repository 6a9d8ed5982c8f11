"""Find the files of a MODEL: `NAME`, `NAME@alias`, `NAME/3` or a folder."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from transformer.errors import UserError, require

from ..outputs import publish, scratch_folder

REGISTERED = re.compile(r"(?P<name>\w[\w.-]*)(?:@(?P<alias>[\w-]+)|/(?P<number>\d+))?")


@contextmanager
def model_folder(model: str) -> Iterator[Path]:
    """The whole logged model."""
    folder, reference = Path(model).expanduser(), REGISTERED.fullmatch(model)
    is_folder = (weights_in(folder) / "model.json").is_file()
    if reference is None:
        require(is_folder, f"{model} is not a model's folder. `hustings export` makes one.")
        yield folder
        return

    # MLflow is slow to import, and a folder does without it.
    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    from .registry import CHAMPION, Registry

    registry = Registry(reference["name"])
    # A registered name comes first, or an old export of that name would hide every new champion.
    if is_folder and not registry.versions():
        yield folder
        return
    version = registry.version(int(reference["number"]) if reference["number"] else reference["alias"] or CHAMPION)
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        try:
            folder = Path(download_artifacts(f"models:/{version.name}/{version.version}", dst_path=temporary))
        except MlflowException as error:
            raise UserError(f"The files of {model} cannot be read. Was the workspace moved? {error}") from None
        yield folder


def weights_in(folder: Path) -> Path:
    """The part of a logged model that today's code loads. A bare folder of weights is its own."""
    return folder / "artifacts" / "weights" if (folder / "MLmodel").exists() else folder


def export(model: str, target: Path) -> None:
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    require(is_free, f"{target} is not empty. Name a new folder.")
    with model_folder(model) as folder, scratch_folder(target.parent) as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        if target.exists():
            target.rmdir()
        publish(copy, target)
