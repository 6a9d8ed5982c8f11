"""Train a sweep's trials, here or on a pool. One that fails does not stop the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prefect.runtime import flow_run

from tasks.corpus.prepared import Prepared
from tasks.evaluate import validate
from tasks.objectives import objective_of
from tasks.orchestration.handover import cancelling_on_exit, hand_over, run_on_pool, wait_for
from tasks.orchestration.pools import local
from tasks.orchestration.progress import say
from tasks.recipes.recipe import Recipe
from tasks.tracking.lineage import lineage_of
from tasks.tracking.registry import Registry
from tasks.tracking.resuming import run_for
from tasks.tracking.runs import Run
from tasks.tracking.trials import Trial, fixed_settings
from tasks.train import plan_of, train
from transformer.errors import UserError
from transformer.training.plan import Plan

from .stages import Preparer


@dataclass(frozen=True)
class Work:
    trial: Trial
    recipe: Recipe
    data: Prepared
    run: Run


def pinned(base: Recipe, data: Prepared, trials: list[Trial], sweep: Run, pool: str | None) -> Recipe:
    """With what it leaves open filled in, for the hardware that will run the trials."""
    if pool and not sweep.state.plan:
        run_on_pool(pool, "plan", base, data, sweep)
    plan = Plan.from_json(stored) if (stored := sweep.state.plan) else plan_of(local(base, pool), data, sweep)
    return base.changed(fixed_settings(plan, base, trials, objective_of(base).OPEN_IN_SWEEPS), data.workspace.home)


def work_for(trials: list[Trial], base: Recipe, prepare: Preparer, sweep: Run) -> Iterator[Work]:
    """Trials with the same settings share a run."""
    for trial in trials:
        with _surviving(trial):
            recipe = base.changed(trial.settings, sweep.workspace.home)
            data = prepare(recipe)
            run = run_for(
                Registry(sweep.workspace, base.name),
                lineage_of(recipe, data, flow_run.id),
                sweep=sweep,
                name=trial.name,
            )
            trial.run_id = run.id
            yield Work(trial, recipe, data, run)


def run_trials(work: list[Work], pool: str | None) -> None:
    failures = _on_pool(work, pool) if pool else {}
    for number, each in enumerate(work, start=1):
        say(f"Trial {number} of {len(work)}: {each.trial.name}")
        with _surviving(each.trial):
            if failures.get(each.run):
                raise UserError(failures[each.run])
            train(local(each.recipe, pool), each.data, each.run)
            validate(local(each.recipe, pool), each.data, each.run)
            each.trial.fill_in(each.run)


def _on_pool(work: list[Work], pool: str) -> dict[Run, str]:
    waiting = {each.run: each for each in work if not each.run.state.validated}
    say(f"Handing {len(waiting)} trials to the pool '{pool}'")
    with cancelling_on_exit(list(waiting)):
        for each in waiting.values():
            hand_over(pool, "validate", each.recipe, each.data, each.run)
        return {run: wait_for(pool, run) for run in waiting}


@contextmanager
def _surviving(trial: Trial) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        trial.error = str(error) if isinstance(error, UserError) else repr(error)
        say(f"The trial {trial.name} failed: {trial.error}")
