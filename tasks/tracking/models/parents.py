"""The model that a recipe starts from."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transformer.config import HUB_PREFIX
from transformer.errors import require
from transformer.formats.model_folder import verify_model, weights_in
from transformer.pretrained.hub import pretrained_tokenizer
from transformer.tokens.pair_tokenizer import PairTokenizer
from transformer.tokens.tokenizer import Tokenizer

from ...recipes.model_names import CHAMPION
from ...recipes.recipe import Recipe
from ...workspace.console import console
from ..registry import Registry
from .loading import damage_to, model_folder, registered_version


def parent_of(recipe: Recipe) -> str | None:
    """`start_from` with its alias resolved, so that every stage gets the same version."""
    starts_from_itself = recipe.start_from in (recipe.name, f"{recipe.name}@{CHAMPION}")
    if not recipe.start_from:
        return None
    if starts_from_itself:
        return _latest_whole_champion(Registry(recipe.name))
    version = registered_version(recipe.start_from)
    return f"{version.name}/{version.version}" if version else recipe.start_from


def _latest_whole_champion(registry: Registry) -> str | None:
    """None if there is none, so that training starts from random weights."""
    champion = registry.aliases().get(CHAMPION)
    for number in [champion, *reversed(registry.predecessors())] if champion else []:
        if not (damage := damage_to(f"{registry.name}/{number}")):
            return f"{registry.name}/{number}"
        console.print(f"{damage.problem} Training does not start from it.")
    return None


@contextmanager
def given_tokenizer(recipe: Recipe, parent: str | None) -> Iterator[tuple[Tokenizer | None, Path | None]]:
    """A pretrained tokenizer, or the folder that holds the parent's. Its weights mean nothing under another."""
    if parent and not parent.startswith(HUB_PREFIX):
        with model_folder(parent) as folder:
            verify_model(weights_in(folder))
            _require_same_task(recipe, parent, weights_in(folder))
            yield None, weights_in(folder)
        return
    require(not (parent and recipe.direction), f"A translator cannot start from {parent}. Name one of your own.")
    name = parent or recipe.tokenizer.pretrained
    yield pretrained_tokenizer(name) if name else None, None


def _require_same_task(recipe: Recipe, parent: str, weights: Path) -> None:
    languages = PairTokenizer.load(weights).languages if (weights / PairTokenizer.FILE).exists() else ("", "")
    task = "a translator from {} to {}".format(*languages) if any(languages) else "a language model"
    require(languages == recipe.pairs.languages, f"{parent} is {task}, and this recipe is not. Change start_from.")
