"""Find and load a MODEL: `NAME`, `NAME@alias`, `NAME/3`, a folder, or `hf:` and a hub repository.

MLflow and torch are slow to import, so each is imported only where it is needed.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

from transformer.config import HUB_PREFIX
from transformer.errors import DamagedError, UserError, require
from transformer.formats import checksums
from transformer.formats.model_folder import REMEDY, WEIGHTS_FILE, holds_a_model, verify_model, weights_in

from ...recipes.model_names import CHAMPION, REGISTERED
from ...workspace.outputs import publish, scratch_folder
from ..artifact_names import REPORT
from ..relocation import local_folder
from .exposure import Exposure

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

    from transformer.models import Model

# MLflow writes these two files, so they have no checksums. One that was cut short has lost its last line.
LAST_LINES = {"MLmodel": b"\nutc_time_created: ", "served_model.py": b"\nset_model(ServedModel())"}


def load_model(model: str, device: str) -> Model:
    """The weights, run by today's code."""
    with nullcontext() if model.startswith(HUB_PREFIX) else model_folder(model) as folder:
        from transformer import models
        from transformer.language_model import LanguageModel

        return models.load(folder, device) if folder else LanguageModel.from_hub(model, device)


def is_t5(model: str) -> bool:
    """Whether MODEL is a hub translator, which transformers runs."""
    from transformer.pretrained.hub import hub_file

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
    from ..registry import Registry

    registry = Registry(reference["name"])
    # A registered name comes first, or an old export of that name would hide every new champion.
    if holds_a_model(Path(model)) and not registry.versions():
        return None
    return registry.version(int(reference["number"]) if reference["number"] else reference["alias"] or CHAMPION)


@contextmanager
def model_folder(model: str) -> Iterator[Path]:
    """The whole logged model. Damage that is found within the block is reported with the registry's remedies."""
    reference = REGISTERED.fullmatch(model)
    local = local_folder(**reference.groupdict()) if reference else None
    version = None if local else registered_version(model)
    if not (local or version):
        folder = Path(model).expanduser()
        require(holds_a_model(folder), f"{model} is not a model's folder. `hustings export` makes one.")
        yield folder
        return
    try:
        with _downloaded(version) if version else nullcontext(cast(Path, local)) as folder:
            if not holds_a_model(folder):
                raise DamagedError(f"{weights_in(folder) / WEIGHTS_FILE} is missing.")
            yield folder
    except DamagedError as error:
        name = reference["name"] if reference else model
        remedy = f"Train {name} again, or choose another version with `hustings rollback` or `hustings promote`."
        raise DamagedError(f"{model} cannot be used: {error.problem}", remedy) from None


@contextmanager
def _downloaded(version: ModelVersion) -> Iterator[Path]:
    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    uri = f"models:/{version.name}/{version.version}"
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        try:
            yield Path(download_artifacts(uri, dst_path=temporary))
        except DamagedError as error:
            raise DamagedError(error.problem.replace(temporary, uri)) from None
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":  # a server that is away is no sign of damage
                raise DamagedError(f"The files of {uri} are missing.") from None
            raise UserError(f"The files of {uri} cannot be read. {error}") from None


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


def damage_to(model: str) -> DamagedError | None:
    try:
        with model_folder(model) as folder:
            verify_folder(folder)
    except DamagedError as error:
        return error
    return None


def damage_to_champion(name: str) -> DamagedError | None:
    from ..registry import Registry

    number = Registry(name).aliases().get(CHAMPION)
    return damage_to(f"{name}/{number}") if number else None


def report_of_model(model: str) -> str:
    if version := registered_version(model):
        from ...report.page import report_of

        return report_of(version)
    file = Path(model).expanduser() / REPORT
    require(file.is_file(), f"{model} has no report. Name a registered model, or export it again.")
    return file.read_text(encoding="utf-8")


def export(model: str, target: Path) -> None:
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    require(is_free, f"{target} is not empty. Name a new folder.")
    with model_folder(model) as folder, scratch_folder(target.parent) as copy:
        verify_folder(folder)
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        if registered_version(model):
            (copy / REPORT).write_text(report_of_model(model), encoding="utf-8")
        if target.exists():
            target.rmdir()
        publish(copy, target)
