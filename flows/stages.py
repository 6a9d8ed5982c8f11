"""The stages that every flow starts with, and those that it ends with."""

from pathlib import Path

from tasks.convert import convert
from tasks.corpus.prepared import Prepared
from tasks.download import download
from tasks.evaluate import evaluate
from tasks.orchestration.flow_run import running
from tasks.orchestration.handover import run_on_pool
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.pools import local
from tasks.recipes.recipe import Recipe
from tasks.register import register
from tasks.tokenize import tokenize
from tasks.tracking.models.parents import parent_of
from tasks.tracking.runs import Run
from tasks.train import train
from tasks.workspace.folders import Workspace


class Preparer:
    """The first three stages. Each source is fetched once, and the other two skip what exists."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._copies: dict[tuple[str, ...], list[Path]] = {}

    def __call__(self, recipe: Recipe) -> Prepared:
        if recipe.source not in self._copies:
            self._copies[recipe.source] = download(self.workspace, recipe)
        workspace, copies = self.workspace, self._copies[recipe.source]
        text, parent = convert(workspace, recipe, copies), parent_of(workspace, recipe)
        return Prepared(workspace, text, tokenize(workspace, recipe, text, parent), parent, tuple(copies))


def conclude(recipe: Recipe, data: Prepared, run: Run, pool: str | None, trained: bool) -> Outcome:
    """Each stage skips what is done, so after a pool's worker only `register` has work here."""
    if pool and not run.state.evaluated:
        with running(run):
            run_on_pool(pool, "evaluate", recipe, data, run)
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
