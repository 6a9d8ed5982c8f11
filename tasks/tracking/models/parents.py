"""The model that a recipe starts from."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from transformer.errors import UserError, require
from transformer.formats.model_folder import verify_model, weights_in
from transformer.hub import Repository
from transformer.tokens.pair_tokenizer import languages_in
from transformer.tokens.pretrained.texts import pretrained_tokenizer
from transformer.tokens.tokenizer import Tokenizer

from ...corpus.prepared import Prepared
from ...recipes.model_names import CHAMPION
from ...recipes.recipe import Recipe, direction_of, task_of
from ...workspace.console import console, progress_bar
from ...workspace.folders import Workspace
from ..registry import Registry
from .damage import damage_to
from .exposure import Exposure
from .loading import is_pretrained, load_with_exposure, model_folder, registered_version

if TYPE_CHECKING:
    from transformer.models import AnyModel


def parent_of(workspace: Workspace, recipe: Recipe) -> str | None:
    """`start_from` with its alias or its revision resolved, so that every stage gets the same weights."""
    registry = Registry(workspace, recipe.name)
    if recipe.start_from in (recipe.name, f"{recipe.name}@{CHAMPION}"):
        return _latest_whole_champion(registry)
    if recipe.from_champion and _has_same_start(registry, recipe) and (champion := _latest_whole_champion(registry)):
        return champion
    if not recipe.start_from:
        return None
    if is_pretrained(workspace, recipe.start_from):
        return str(Repository.open(recipe.start_from).origin)
    version = registered_version(workspace, recipe.start_from)
    require(
        not (version and version.state.read_forgotten),
        f"{version} has read text that was forgotten, so nothing may start from it. Retrain it first.",
    )
    return str(version or recipe.start_from)


def _has_same_start(registry: Registry, recipe: Recipe) -> bool:
    """A new `start_from` is tried afresh, where going on from the champion would ignore it."""
    champion = registry.champion()
    return bool(champion and json.loads(champion.lineage.recipe or "{}").get("start_from") == recipe.start_from)


def _latest_whole_champion(registry: Registry) -> str | None:
    """None if there is none."""
    champion = registry.champion()
    for version in map(registry.version, [champion.number, *reversed(registry.predecessors())] if champion else []):
        damage = damage_to(version)
        if not (damage or version.state.read_forgotten):
            return str(version)
        problem = damage.problem if damage else f"{version} has read text that was forgotten."
        console.print(f"{problem} Training does not start from it.")
    return None


def load_parent(data: Prepared, recipe: Recipe) -> tuple[AnyModel | None, Exposure]:
    """On the CPU, with what is known of the text that it saw."""
    if not data.parent:
        return None, Exposure()
    if not is_pretrained(data.workspace, data.parent):
        return load_with_exposure(data.workspace, data.parent, "cpu")
    with progress_bar("Loading the pretrained model", transient=True):
        from transformer.training import train

        return train.load_parent(data.parent, recipe.training, recipe.device, recipe.pairs.languages), Exposure()


def untuned_parent(data: Prepared, recipe: Recipe) -> AnyModel | None:
    """The pretrained model that a run started from, in the run's direction even if that was new to it."""
    if not (data.parent and is_pretrained(data.workspace, data.parent)):
        return None
    from transformer.models import load_repository

    return load_repository(Repository.open(data.parent), recipe.device, recipe.pairs.languages, will_learn=True)


@contextmanager
def given_tokenizer(
    workspace: Workspace, recipe: Recipe, parent: str | None
) -> Iterator[tuple[Tokenizer | None, Path | Repository | None]]:
    """A pretrained tokenizer, or where the parent keeps its own. Its weights mean nothing under another."""
    if not parent:
        yield pretrained_tokenizer(recipe.tokenizer.pretrained) if recipe.tokenizer.pretrained else None, None
    elif is_pretrained(workspace, parent):
        repository = Repository.open(parent)
        if repository.is_translator != bool(recipe.direction):
            _refuse(recipe, repository.origin.name, "a translator" if repository.is_translator else task_of(""))
        yield None, repository
    else:
        with model_folder(workspace, parent) as folder:
            verify_model(weights_in(folder))
            if (direction := direction_of(languages_in(weights_in(folder)))) != recipe.direction:
                _refuse(recipe, parent, task_of(direction))
            yield None, weights_in(folder)


def _refuse(recipe: Recipe, parent: str, task: str) -> NoReturn:
    raise UserError(f"{parent} is {task}, and this recipe is {task_of(recipe.direction)}. Change start_from.")
