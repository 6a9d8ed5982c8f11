"""Find the run that a request carries on, or start one."""

from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from transformer.errors import DamagedError

from ..workspace.console import console
from .models.damage import damage_to
from .registry import Registry
from .runs import Run
from .tags import Lineage, RunState


def run_for(
    registry: Registry, lineage: Lineage, force: bool = False, sweep: Run | None = None, name: str | None = None
) -> Run:
    """One with a verdict, unless `force`; else one that was cut off; else a new one."""
    tags = Lineage.tags_for(key=lineage.key) | ({MLFLOW_PARENT_RUN_ID: sweep.id} if sweep else {})
    earlier = {run: run.state for run in Run.tagged(registry.workspace, registry.name, tags)}
    kept = None if force else _latest_registered(registry, [run for run, state in earlier.items() if state.verdict])

    for run, state in earlier.items():
        if state.verdict:
            break  # it has overtaken any that were cut off before it
        if state.trained:
            is_wanted = not (force and state.validated)  # a sweep's loser was not cut off
            if is_wanted and _has_whole_weights(run):
                return run
        # A checkpoint means nothing under another tokenizer, or for another parent.
        elif not kept and (run.lineage.tokenizer_hash, run.lineage.parent) == (lineage.tokenizer_hash, lineage.parent):
            return run
    return kept or Run.start(registry.workspace, registry.name, lineage.tags(), name, within=sweep)


def _latest_registered(registry: Registry, runs: list[Run]) -> Run | None:
    """A version that is deleted, or about to be, counts for nothing. A damaged latest one is trained again."""
    for run in runs:
        if (version := registry.of_run(run)) and not version.state.read_forgotten:
            if damage := damage_to(version):
                console.print(f"{damage.problem} Training it again.")
                return None
            return run
    return None


def _has_whole_weights(run: Run) -> bool:
    try:
        with run.weights():
            return True
    except DamagedError as error:
        console.print(f"{error.problem} Training it again.")
        return False


def sweep_run_for(registry: Registry, key: str, force: bool) -> Run:
    """The run that a sweep's trials are nested in. `force` leaves a finished one behind."""
    tags = RunState.tags_for(sweep=key)
    for latest in Run.tagged(registry.workspace, registry.name, tags)[:1]:
        if not (force and latest.state.winner):
            return latest
    return Run.start(registry.workspace, registry.name, tags, "sweep")


def progress_of(runs: list[Run]) -> list[tuple[object, ...]]:
    """What these runs have achieved. It changes whenever one gets further."""
    states = sorted((run.id, run.state) for run in runs)
    progress = [(id, each.checkpoint_step, each.trained, each.validated, each.evaluated) for id, each in states]
    return [each for each in progress if any(each[1:])]
