"""The stages that every flow starts with, and those that it ends with."""

from pathlib import Path

from prefect.runtime import flow_run

from tasks.convert import convert
from tasks.corpus.prepared import Prepared
from tasks.download import download
from tasks.evaluate import evaluate
from tasks.orchestration.flow_run import attending
from tasks.orchestration.handover import have_done
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.pools import local
from tasks.recipes.recipe import Recipe
from tasks.register import register
from tasks.tokenize import tokenize
from tasks.tracking.lineage import Lineage
from tasks.tracking.models.parents import parent_of
from tasks.tracking.runs import Run
from tasks.train import train


class Preparer:
    """The first three stages. Each source is fetched once, and the other two skip what exists."""

    def __init__(self) -> None:
        self._copies: dict[tuple[str, ...], list[Path]] = {}

    def __call__(self, recipe: Recipe) -> Prepared:
        if recipe.source not in self._copies:
            self._copies[recipe.source] = download(recipe)
        text, parent = convert(recipe, self._copies[recipe.source]), parent_of(recipe)
        return Prepared(text, tokenize(recipe, text, parent), parent, tuple(self._copies[recipe.source]))


def lineage_of(recipe: Recipe, data: Prepared) -> Lineage:
    return Lineage.of(recipe, data, flow_run.id)


def conclude(recipe: Recipe, data: Prepared, run: Run, pool: str | None, trained: bool) -> Outcome:
    """Each stage skips what is done, so after a pool's worker only `register` has work here."""
    if pool and "evaluated" not in run.tags:
        with attending(run):
            have_done(pool, "evaluate", recipe, data, run)
    recipe = local(recipe, pool)
    train(recipe, data, run)
    evaluation = evaluate(recipe, data, run)
    registration = register(recipe, data, run)
    return Outcome(
        model=recipe.name,
        trained=trained,
        run_id=run.id,
        train_seconds=run.metrics["train_seconds"] if trained else 0.0,
        **vars(registration),
        **vars(evaluation),
    )
