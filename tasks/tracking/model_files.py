"""Find and load a MODEL: `NAME`, `NAME@alias`, `NAME/3`, a folder, or `hf:` and a hub repository.

MLflow and torch are slow to import, so each is imported only where it is needed.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from transformer.config import HUB_PREFIX
from transformer.errors import UserError, require
from transformer.locating import holds_a_model, weights_in

from ..model_names import CHAMPION, REGISTERED
from ..outputs import publish, scratch_folder
from .artifact_names import REPORT
from .exposure import Exposure
from .local_store import local_folder

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

    from transformer.models import Model


def load_model(model: str, device: str) -> Model:
    """The weights, run by today's code."""
    with nullcontext() if model.startswith(HUB_PREFIX) else model_folder(model) as folder:
        from transformer import models
        from transformer.language_model import LanguageModel

        return models.load(folder, device) if folder else LanguageModel.from_hub(model, device)


def is_t5(model: str) -> bool:
    """Whether MODEL is a hub translator, which transformers runs."""
    from transformer.hub import hub_file

    return (
        model.startswith(HUB_PREFIX)
        and json.loads(hub_file(model, "config.json").read_bytes()).get("model_type") == "t5"
    )


def load_with_exposure(model: str, device: str) -> tuple[Model, Exposure]:
    """The model, and what is known of the text that it saw."""
    if model.startswith(HUB_PREFIX):
        return load_model(model, device), Exposure()
    with model_folder(model) as folder:
        return load_model(str(folder.resolve()), device), Exposure.load(weights_in(folder))


def registered_version(model: str) -> ModelVersion | None:
    """None if MODEL is not in the registry, but somewhere else."""
    reference = REGISTERED.fullmatch(model)
    if reference is None:
        return None
    from .registry import Registry

    registry = Registry(reference["name"])
    # A registered name comes first, or an old export of that name would hide every new champion.
    if holds_a_model(Path(model)) and not registry.versions():
        return None
    return registry.version(int(reference["number"]) if reference["number"] else reference["alias"] or CHAMPION)


@contextmanager
def model_folder(model: str) -> Iterator[Path]:
    """The whole logged model."""
    if (reference := REGISTERED.fullmatch(model)) and (local := local_folder(**reference.groupdict())):
        yield local
        return
    version = registered_version(model)
    if version is None:
        folder = Path(model).expanduser()
        require(holds_a_model(folder), f"{model} is not a model's folder. `hustings export` makes one.")
        yield folder
        return

    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        try:
            folder = Path(download_artifacts(f"models:/{version.name}/{version.version}", dst_path=temporary))
        except MlflowException as error:
            raise UserError(f"The files of {model} cannot be read. {error}") from None
        yield folder


def report_of_model(model: str) -> str:
    if version := registered_version(model):
        from .report.page import report_of

        return report_of(version)
    file = Path(model).expanduser() / REPORT
    require(file.is_file(), f"{model} has no report. Name a registered model, or export it again.")
    return file.read_text(encoding="utf-8")


def export(model: str, target: Path) -> None:
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    require(is_free, f"{target} is not empty. Name a new folder.")
    with model_folder(model) as folder, scratch_folder(target.parent) as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        if registered_version(model):
            (copy / REPORT).write_text(report_of_model(model), encoding="utf-8")
        if target.exists():
            target.rmdir()
        publish(copy, target)
