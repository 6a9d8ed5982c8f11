"""Train a recipe under several settings, and send the best to the gate."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from prefect import flow

from tasks.objectives import objective_of
from tasks.orchestration.flow_run import attending, working_on
from tasks.orchestration.handover import usable_pool
from tasks.orchestration.locks import run_lock
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.progress import say
from tasks.orchestration.secret_urls import hidden_in, hide_parameters
from tasks.recipes.recipe import load_recipe
from tasks.tracking.artifact_names import REPORT, TRIALS
from tasks.tracking.models.loading import report_of_model
from tasks.tracking.resuming import sweep_run_for
from tasks.tracking.trials import Trial, mark_winner, table_of, trials_of, with_first_data
from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest

from .stages import Preparer, conclude, lineage_of
from .trials import pinned, run_trials, work_for


@dataclass(frozen=True)
class SweepOutcome:
    sweep_run_id: str
    trials: list[Trial]
    winner: Outcome


@flow(name="sweep", persist_result=False)
def sweep(
    grid: dict[str, list[Any]],
    recipe: str = "speeches",
    one_at_a_time: bool = False,
    source: str | list[str] | None = None,
    name: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    device: str | None = None,
    overrides: dict[str, Any] | None = None,
    force: bool = False,
    pool: str | None = None,
) -> SweepOutcome:
    """Train a trial for each choice of settings, and register the best on validation.

    The other parameters are those of `ingest-train`. The budget is that of each trial.

    Args:
        grid: The values of each setting, such as {"width": [64, 128]}.
        one_at_a_time: Change one setting in each trial, instead of trying every combination.
        pool: Spread the trials over this pool's workers.
    """
    hide_parameters()
    home, budget = Workspace.current().home, {"minutes": minutes, "steps": steps, "epochs": epochs}
    base = load_recipe(recipe, home, overrides, source=source, name=name, device=device, **budget)
    trials, prepare, pool = trials_of(hidden_in(grid), one_at_a_time), Preparer(), usable_pool(pool)

    with working_on(base.name), run_lock(base.name):
        base = with_first_data(base, trials, home)
        data = prepare(base)
        parent = sweep_run_for(base.name, digest(lineage_of(base, data).key, [each.settings for each in trials]), force)
        with attending(parent):
            work = list(work_for(trials, pinned(base, data, trials, parent, pool, home), prepare, parent, home))
            trains = any("trained" not in each.run.tags for each in work)
            run_trials(work, pool)

            winner = mark_winner(trials, objective_of(base).DECIDING_METRIC)
            if len({each.run.tags["validated"] for each in work if not each.trial.error}) > 1:
                say("The trials have different validation texts, so their scores compare only roughly.")
            parent.log_text(json.dumps([asdict(trial) for trial in trials], indent=2), TRIALS)

            best = next(each for each in work if each.trial is winner)
            outcome = conclude(best.recipe, best.data, best.run, pool, trains and "verdict" not in best.run.tags)
            outcome.record(table_of(trials))
            parent.log_text(report_of_model(f"{outcome.model}/{outcome.version}"), REPORT)
            parent.tag("winner", winner.run_id)
            parent.finish()
    return SweepOutcome(parent.id, trials, outcome)
