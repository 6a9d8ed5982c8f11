"""The model that a recipe starts from."""

from transformer.config import HUB_PREFIX
from transformer.hub import pretrained_tokenizer
from transformer.tokenizer import Tokenizer

from ..recipe import Recipe
from .model_files import model_folder, registered_version, weights_in
from .registry import CHAMPION, Registry


def parent_of(recipe: Recipe) -> str | None:
    """`start_from` with its alias resolved, so that every stage gets the same version."""
    starts_from_itself = recipe.start_from in (recipe.name, f"{recipe.name}@{CHAMPION}")
    if not recipe.start_from or (starts_from_itself and CHAMPION not in Registry(recipe.name).aliases()):
        return None
    version = registered_version(recipe.start_from)
    return f"{version.name}/{version.version}" if version else recipe.start_from


def given_tokenizer(recipe: Recipe, parent: str | None) -> Tokenizer | None:
    """The tokenizer to use instead of fitting one. Weights mean nothing under another, so a parent's comes first."""
    if parent and not parent.startswith(HUB_PREFIX):
        with model_folder(parent) as folder:
            return Tokenizer.load(weights_in(folder))
    name = parent or recipe.tokenizer.pretrained
    return pretrained_tokenizer(name) if name else None
