"""All that the stages need to know of the difference between a language model and a translator."""

from ..recipes.recipe import Recipe
from .base import Objective
from .language_modelling import LanguageModelling
from .translation import Translation


def objective_of(recipe: Recipe) -> Objective:
    return Translation(recipe) if recipe.pairs.source_language else LanguageModelling(recipe)
