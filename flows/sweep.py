"""Train a recipe under several settings, and send the best to the gate."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from prefect import flow

from tasks.attendance import attending, working_on
from tasks.handover import cancelling_on_exit, hand_over, usable_pool, wait_for
from tasks.locks import run_lock
from tasks.objectives import objective_of
from tasks.outputs import digest
from tasks.prepared import Prepared
from tasks.recipe import Recipe, load_recipe
from tasks.reporting import say, show_table
from tasks.sweeping import Trial, fixed_settings, mark_winner, table_of, trials_of, with_first_data
from tasks.tracking.resuming import run_for
from tasks.tracking.runs import Run
from tasks.train import PLAN, plan_of, train
from tasks.validate import validate
from tasks.workers import local
from tasks.workspace import Workspace
from transformer.errors import UserError, require
from transformer.plan import Plan

from .stages import Outcome, Preparer, conclude, lineage_of

Work = tuple[Recipe, Prepared, Run]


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
    home, budget = Workspace.current().home, {"minutes": minutes, "steps": steps, "epochs": epochs}
    base = load_recipe(recipe, home, overrides, source=source, name=name, device=device, **budget)
    trials, prepare, pool = trials_of(grid, one_at_a_time), Preparer(), usable_pool(pool)

    with working_on(base.name), run_lock(base.name):
        base = with_first_data(base, trials, home)
        data = prepare(base)
        tags = {"sweep": digest(lineage_of(base, data).key, [trial.settings for trial in trials])}
        latest = Run.tagged(base.name, tags)[:1]
        parent = (
            latest[0] if latest and not (force and "winner" in latest[0].tags) else Run.start(base.name, tags, "sweep")
        )

        with attending(parent):
            fixed = base.changed(fixed_settings(_plan(base, data, parent, pool), base, trials), home)
            work: dict[str, Work] = {}
            for trial in trials:
                with _surviving(trial):
                    settings = fixed.changed(trial.settings, home)
                    data = prepare(settings)
                    run = run_for(base.name, lineage_of(settings, data), sweep=parent, name=trial.name)
                    trial.run_id, work[run.id] = run.id, (settings, data, run)
            trains = any("trained" not in run.tags for *_, run in work.values())
            _run_trials(trials, work, pool)

            winner = mark_winner(trials, objective_of(base).DECIDING_METRIC)
            if len({Run(trial.run_id).tags["validated"] for trial in trials if not trial.error}) > 1:
                say("The trials have different validation texts, so their scores compare only roughly.")
            parent.log_text(json.dumps([asdict(trial) for trial in trials], indent=2), "trials.json")
            show_table("Trials", table_of(trials))
            outcome = conclude(*work[winner.run_id], pool, trains and "verdict" not in Run(winner.run_id).tags)
            parent.tag("winner", winner.run_id)
            parent.finish()
    return SweepOutcome(parent.id, trials, outcome)


def _plan(base: Recipe, data: Prepared, parent: Run, pool: str | None) -> Plan:
    """What the recipe would be by itself, on the hardware that will run the trials."""
    if PLAN not in parent.tags and pool:
        with cancelling_on_exit([parent]):
            hand_over(pool, "plan", base, data, parent)
            failure = wait_for(pool, parent)
            require(not failure, failure)
    return Plan.from_json(parent.tags[PLAN]) if PLAN in parent.tags else plan_of(local(base, pool), data, parent)


def _run_trials(trials: list[Trial], work: dict[str, Work], pool: str | None) -> None:
    waiting = {run: (recipe, data) for recipe, data, run in work.values() if "validated" not in run.tags}
    with cancelling_on_exit(list(waiting) if pool else []):
        for run, (recipe, data) in waiting.items() if pool else ():
            hand_over(pool or "", "validate", recipe, data, run)
        for number, trial in enumerate(trials, start=1):
            if trial.error:
                continue
            say(f"Trial {number} of {len(trials)}: {trial.name}")
            recipe, data, run = work[trial.run_id]
            failure = wait_for(pool, run) if pool and waiting.pop(run, None) else ""
            with _surviving(trial):
                require(
                    not failure and (not pool or "validated" in run.tags), failure or "It repeats a trial that failed."
                )
                train(local(recipe, pool), data, run)
                validate(local(recipe, pool), data, run)
                trial.fill_in(run)


@contextmanager
def _surviving(trial: Trial) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        trial.error = str(error) if isinstance(error, UserError) else repr(error)
        say(f"The trial {trial.name} failed: {trial.error}")
