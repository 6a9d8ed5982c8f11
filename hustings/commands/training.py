"""Train a recipe, and show the recipes."""

import gc
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from tasks.metrics.wording import describe
from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from transformer.errors import require

from ..launching import checked, connected_flow, parameters_for
from ..options import AsJson, Settings, overrides, print_json, print_scorecard, print_table

if TYPE_CHECKING:
    from tasks.orchestration.outcome import Outcome
    from tasks.recipes.recipe import Recipe

RecipeName = Annotated[str, Parameter(help="A built-in recipe, or a YAML file.")]
Pool = Annotated[str | None, Parameter(help="Train on the workers of this pool, cpu or gpu, instead of here.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Training:
    source: list[str] | None = None
    """A URL, file, archive or folder to use instead of the recipe's. Repeat it for several."""
    name: str | None = None
    """The registered model's name, instead of the recipe's."""
    minutes: float | None = None
    """Train for this long."""
    steps: int | None = None
    """Train for this many steps."""
    epochs: float | None = None
    """Train for this many passes over the corpus."""
    device: str | None = None
    """auto, cpu, mps, cuda or cuda:N."""
    gate_on: list[str] | None = None
    """Your own evaluation set, as a source. It is kept out of training, and decides who is champion."""
    notify: list[str] | None = None
    """An Apprise URL, or a webhook's, that hears of failures, verdicts and screened data. Repeat it for several."""
    settings: Settings = ()
    force: bool = False
    """Train even if the data, the recipe and the budget are unchanged."""

    def recipe(self, name: str) -> Recipe:
        """With paths that start at the current folder."""
        from tasks.recipes.recipe import load_recipe

        options = {key: value for key, value in vars(self).items() if key not in ("settings", "force")}
        return checked(load_recipe(name, Path.cwd(), overrides(self.settings), **options))

    def parameters(self, workspace: Workspace, recipe: Recipe) -> dict[str, Any]:
        return parameters_for(workspace, recipe) | {"force": self.force}


def ingest_train(
    recipe: RecipeName = "speeches", /, *, options: Training | None = None, pool: Pool = None, as_json: AsJson = False
) -> None:
    """Download a corpus, train on it, evaluate the model and register it."""
    options, workspace = options or Training(), Workspace.current()
    chosen = options.recipe(recipe)
    outcome = _connected_flow(workspace, "ingest_train", pool)(**options.parameters(workspace, chosen), pool=pool)
    if as_json:
        print_json(asdict(outcome))
    else:
        _print_outcome(outcome)


def sweep(
    recipe: RecipeName,
    /,
    *,
    grid: Annotated[list[str], Parameter(consume_multiple=True)],
    one_at_a_time: bool = False,
    options: Training | None = None,
    pool: Pool = None,
    as_json: AsJson = False,
) -> None:
    """Train a recipe under several settings, and send the best on validation to the gate.

    Args:
        grid: KEY=A,B,C for each setting to vary. The budget is that of each trial.
        one_at_a_time: Change one setting in each trial, instead of trying every combination.
    """
    from tasks.tracking.trials import table_of, trials_of

    options, values, workspace = options or Training(), _grid(grid), Workspace.current()
    chosen = options.recipe(recipe)
    trials_of(values, one_at_a_time)  # a mistake is refused before any work
    flow = _connected_flow(workspace, "sweep", pool)
    from tasks.orchestration.secret_urls import hidden_in

    outcome = flow(hidden_in(values), one_at_a_time=one_at_a_time, **options.parameters(workspace, chosen), pool=pool)
    if as_json:
        trials = [asdict(trial) for trial in outcome.trials]
        print_json({**asdict(outcome.winner), "sweep_run_id": outcome.sweep_run_id, "trials": trials})
        return
    print_table(table_of(outcome.trials))
    print()
    _print_outcome(outcome.winner)


def _connected_flow(workspace: Workspace, name: str, pool: str | None) -> Any:
    gc.disable()  # what Prefect and MLflow load is there to stay, and need never be searched for garbage
    try:
        return connected_flow(workspace, name, pool)
    finally:
        gc.freeze()
        gc.enable()


def _grid(settings: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        key, equals, values = setting.partition("=")
        require(equals and values, f"--grid takes KEY=A,B,C, not '{setting}'.")
        grid.setdefault(key.strip(), []).extend(
            overrides((f"{key}={each}",))[key.strip()] for each in values.split(",")
        )
    return grid


def _print_outcome(outcome: Outcome) -> None:
    print(f"{outcome.headline}: {describe(outcome.metrics)} on the test split")
    if outcome.caveat:
        print(outcome.caveat)
    print_scorecard(outcome.scorecard)
    print("", *outcome.samples[: None if outcome.scorecard else 1], sep="\n")
    console.print(f"\n`hustings report {outcome.model}/{outcome.version}` writes its report.")


def recipes(name: str | None = None, /) -> None:
    """List the built-in recipes, or print one as YAML to edit.

    Args:
        name: A built-in recipe, or a YAML file.
    """
    from tasks.recipes.as_yaml import explained
    from tasks.recipes.recipe import BUILT_IN, load_recipe

    if name:
        print(explained(load_recipe(name, Path.cwd())), end="")
        return
    for each in BUILT_IN:
        print(f"{each:<{max(map(len, BUILT_IN))}}  {load_recipe(each, Path.cwd()).description}")
