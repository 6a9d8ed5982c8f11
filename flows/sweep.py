"""Train a recipe under several settings, and send the best to the gate."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from tasks.orchestration.flow_run import running
from tasks.orchestration.handover import usable_pool
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.progress import say
from tasks.orchestration.secret_urls import hidden_in
from tasks.orchestration.states import finished
from tasks.report.page import report_of_model
from tasks.tracking.artifacts import REPORT, TRIALS
from tasks.tracking.lineage import lineage_of
from tasks.tracking.registry import Registry
from tasks.tracking.resuming import sweep_run_for
from tasks.tracking.trials import Trial, mark_winner, table_of, trials_of, with_first_data
from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest

from .stages import Preparer, announce_screening, attending, conclude, recipe_of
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
    gate_on: str | list[str] | None = None,
    notify: str | list[str] | None = None,
) -> SweepOutcome:
    """Train a trial for each choice of settings, and register the best on validation.

    The other parameters are those of `ingest-train`. The budget is that of each trial.

    Args:
        grid: The values of each setting, such as {"width": [64, 128]}.
        one_at_a_time: Change one setting in each trial, instead of trying every combination.
        pool: Spread the trials over this pool's workers.
    """
    workspace, budget = Workspace.current(), {"minutes": minutes, "steps": steps, "epochs": epochs}
    options = {"source": source, "name": name, "device": device, "gate_on": gate_on, "notify": notify}
    base = recipe_of(workspace, recipe, overrides, **options, **budget)

    with attending(workspace, base) as notifier:
        trials, prepare, pool = trials_of(hidden_in(grid), one_at_a_time), Preparer(workspace, force), usable_pool(pool)
        base = with_first_data(base, trials, workspace.home)
        data = prepare(base)
        announce_screening(base, data, notifier)
        key = digest(lineage_of(base, data, flow_run.id).key, [each.settings for each in trials])
        parent = sweep_run_for(Registry(workspace, base.name), key, force)
        with running(parent):
            work = list(work_for(trials, pinned(base, data, trials, parent, pool), prepare, parent))
            trains = any(not each.run.state.trained for each in work)
            run_trials(work, pool)

            winner = mark_winner(trials)
            if len({each.run.state.validated for each in work if not each.trial.error}) > 1:
                say("The trials have different validation texts, so their scores compare only roughly.")
            parent.log_text(json.dumps([asdict(trial) for trial in trials], indent=2), TRIALS)

            best = next(each for each in work if each.trial is winner)
            outcome = conclude(best.recipe, best.data, best.run, pool, trains and not best.run.state.verdict)
            outcome.announce(notifier)
            outcome.record(table_of(trials))
            parent.log_text(report_of_model(workspace, f"{outcome.model}/{outcome.version}"), REPORT)
            parent.update(winner=winner.run_id)
            parent.finish()
    return finished(SweepOutcome(parent.id, trials, outcome), outcome.verdict)
