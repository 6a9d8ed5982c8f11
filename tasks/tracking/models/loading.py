"""Find and load a MODEL: `NAME`, `NAME@alias`, `NAME/3`, a folder, or `hf:` and a hub repository.

MLflow and torch are slow to import, so each is imported only where it is needed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import transformer
from transformer.errors import DamagedError, require
from transformer.formats.model_folder import WEIGHTS_FILE, holds_a_model, weights_in
from transformer.hub import is_repository

from ...recipes.model_names import CHAMPION, REGISTERED
from ...workspace.console import progress_bar
from ...workspace.folders import Workspace
from ..artifacts import fetched, path_of, remedied_by
from . import lookup_cache
from .exposure import Exposure

if TYPE_CHECKING:
    from transformer.models import AnyModel

    from ..registry import Version


def load_model(workspace: Workspace, model: str, device: str, languages: tuple[str, str] = ("", "")) -> AnyModel:
    """The weights, run by today's code. `languages` choose the direction of a pretrained translator."""
    return load_with_exposure(workspace, model, device, languages)[0]


def load_with_exposure(
    workspace: Workspace, model: str, device: str, languages: tuple[str, str] = ("", "")
) -> tuple[AnyModel, Exposure]:
    """The model, and what is known of the text that it saw."""
    if is_pretrained(workspace, model):
        with progress_bar("Loading the pretrained model", transient=True):
            return transformer.load(model, device, languages), Exposure()
    with model_folder(workspace, model) as folder:
        return transformer.load(folder, device), Exposure.load(weights_in(folder))


def is_pretrained(workspace: Workspace, model: str) -> bool:
    """Whether MODEL is a repository of the hub, or a folder in the layout of transformers."""
    return is_repository(model) and not registered_version(workspace, model)


def registered_version(workspace: Workspace, model: str) -> Version | None:
    """None if MODEL is not in the registry, but somewhere else."""
    reference = REGISTERED.fullmatch(model)
    if reference is None:
        return None
    from ..registry import Registry

    registry = Registry(workspace, reference["name"])
    # A registered name comes first, or an old export of that name would hide every new champion.
    if (holds_a_model(Path(model)) or is_repository(model)) and not registry.versions():
        return None
    return registry.version(int(reference["number"]) if reference["number"] else reference["alias"] or CHAMPION)


def registered_files(workspace: Workspace, model: str) -> str | None:
    """The URI of a registered model's files."""
    stamp = lookup_cache.database_stamp(workspace)
    if folder := lookup_cache.recall(workspace, stamp, model):
        return folder.as_uri()
    if not (version := registered_version(workspace, model)):
        return None
    uri = version.run.client.get_model_version_download_uri(version.name, str(version.number))
    lookup_cache.remember(workspace, stamp, model, path_of(uri))
    return uri


@contextmanager
def model_folder(workspace: Workspace, model: str) -> Iterator[Path]:
    """The whole logged model. Damage that is found within the block is reported with the registry's remedies."""
    if not (uri := registered_files(workspace, model)):
        folder = Path(model).expanduser()
        require(holds_a_model(folder), f"{model} is not a model's folder. `hustings export` makes one.")
        yield folder
        return
    remedy = "Train it again, or choose another version with `hustings rollback` or `hustings promote`."
    with remedied_by(remedy, f"{model} cannot be used: "), fetched(workspace, uri) as folder:
        if not holds_a_model(folder):
            raise DamagedError(f"{weights_in(folder) / WEIGHTS_FILE} is missing.")
        yield folder
