"""All that the stages need to know of the difference between a language model and a translator."""

from typing import TYPE_CHECKING

from transformer.training.plan import Plan

from ..recipes.recipe import Recipe
from .base import Objective
from .language_modelling import LanguageModelling
from .translation import Translation

if TYPE_CHECKING:
    from ..tracking.runs import Run

COMPARED_TOKENS = 8000  # for pretrained models that have no one budget to go by


def objective_of(recipe: Recipe, scored_tokens: int = 0) -> Objective:
    return (Translation if recipe.pairs.source_language else LanguageModelling)(recipe, scored_tokens)


def scored_tokens(run: Run) -> int:
    """How much of a held-out split the run's model can afford to be scored on. 0 is all of it."""
    plan = run.state.plan
    return Plan.from_json(plan).scored_tokens if plan else 0
