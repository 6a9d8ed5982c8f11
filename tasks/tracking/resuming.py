"""Find the run that a request carries on, or start one."""

from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from transformer.errors import DamagedError

from ..workspace.console import console
from .lineage import Lineage
from .models.loading import damage_to
from .registry import Registry
from .runs import Run
from .training_log import CHECKPOINT_STEP

PROGRESS_TAGS = (CHECKPOINT_STEP, "trained", "validated", "evaluated")


def run_for(
    model: str, lineage: Lineage, force: bool = False, sweep: Run | None = None, name: str | None = None
) -> Run:
    """One with a verdict, unless `force`; else one that was cut off; else a new one."""
    nesting = {MLFLOW_PARENT_RUN_ID: sweep.id} if sweep else {}
    earlier = {run: run.tags for run in Run.tagged(model, {"key": lineage.key, **nesting})}
    finished = [run for run, tags in earlier.items() if "verdict" in tags]
    kept = None if force else _latest_registered(model, finished)

    for run, tags in earlier.items():
        if run == kept:
            return run
        if run in finished:
            break  # it has overtaken any that were cut off before it
        if "trained" in tags and not (force and "validated" in tags):  # a sweep's loser was not cut off
            if _has_whole_weights(run):
                return run
            continue
        # A checkpoint means nothing under another tokenizer, or for another parent.
        is_resumable = (tags.get("tokenizer_hash"), tags.get("parent")) == (lineage.tokenizer_hash, lineage.parent)
        if is_resumable and not kept and "trained" not in tags:
            return run
    return kept or Run.start(model, lineage.tags(), name, within=sweep)


def _latest_registered(model: str, runs: list[Run]) -> Run | None:
    """A run whose version was deleted counts for nothing. If the latest version is damaged, it is trained again."""
    for run in runs:
        if version := Registry(model).of_run(run.id):
            if damage := damage_to(f"{model}/{version.version}"):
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


def sweep_run_for(model: str, key: str, force: bool) -> Run:
    """The run that a sweep's trials are nested in. `force` leaves a finished one behind."""
    for latest in Run.tagged(model, {"sweep": key})[:1]:
        if not (force and "winner" in latest.tags):
            return latest
    return Run.start(model, {"sweep": key}, "sweep")


def progress_of(runs: list[Run]) -> list[str]:
    """What these runs have achieved. It changes whenever one gets further."""
    return sorted(
        f"{run.id} {name} {value}" for run in runs for name, value in run.tags.items() if name in PROGRESS_TAGS
    )
