"""The model that a recipe starts from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transformer.config import HUB_PREFIX
from transformer.errors import require
from transformer.formats.model_folder import verify_model, weights_in
from transformer.pretrained.hub import pretrained_tokenizer
from transformer.tokens.pair_tokenizer import languages_in
from transformer.tokens.tokenizer import Tokenizer

from ...recipes.model_names import CHAMPION
from ...recipes.recipe import Recipe, direction_of, task_of
from ...workspace.console import console
from ...workspace.folders import Workspace
from ..registry import Registry
from .damage import damage_to
from .loading import model_folder, registered_version


def parent_of(workspace: Workspace, recipe: Recipe) -> str | None:
    """`start_from` with its alias resolved, so that every stage gets the same version."""
    if not recipe.start_from:
        return None
    if recipe.start_from in (recipe.name, f"{recipe.name}@{CHAMPION}"):
        return _latest_whole_champion(Registry(workspace, recipe.name))
    version = registered_version(workspace, recipe.start_from)
    require(
        not (version and version.state.read_forgotten),
        f"{version} has read text that was forgotten, so nothing may start from it. Retrain it first.",
    )
    return str(version or recipe.start_from)


def _latest_whole_champion(registry: Registry) -> str | None:
    """None if there is none, so that training starts from random weights."""
    champion = registry.champion()
    for version in map(registry.version, [champion.number, *reversed(registry.predecessors())] if champion else []):
        damage = damage_to(version)
        if not (damage or version.state.read_forgotten):
            return str(version)
        problem = damage.problem if damage else f"{version} has read text that was forgotten."
        console.print(f"{problem} Training does not start from it.")
    return None


@contextmanager
def given_tokenizer(
    workspace: Workspace, recipe: Recipe, parent: str | None
) -> Iterator[tuple[Tokenizer | None, Path | None]]:
    """A pretrained tokenizer, or the folder that holds the parent's. Its weights mean nothing under another."""
    if not parent or parent.startswith(HUB_PREFIX):
        require(not (parent and recipe.direction), f"A translator cannot start from {parent}. Name one of your own.")
        name = parent or recipe.tokenizer.pretrained
        yield pretrained_tokenizer(name) if name else None, None
        return
    with model_folder(workspace, parent) as folder:
        verify_model(weights_in(folder))
        _require_same_task(recipe, parent, direction_of(languages_in(weights_in(folder))))
        yield None, weights_in(folder)


def _require_same_task(recipe: Recipe, parent: str, direction: str) -> None:
    problem = f"{parent} is {task_of(direction)}, and this recipe is {task_of(recipe.direction)}."
    require(direction == recipe.direction, f"{problem} Change start_from.")
