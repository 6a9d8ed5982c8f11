"""Find what Hustings wrote and no longer needs."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Run as RunRecord

from transformer.errors import require

from ..corpus.sources.copies import latest_copies
from ..corpus.text_folder import TextFolder
from ..workspace import outputs
from ..workspace.folders import Workspace
from ..workspace.running_flows import is_alive
from .registry import Version, registries
from .runs import Run, every_run
from .tags import Lineage, RunState
from .training_log import checkpoint_file

ABANDONED_DAYS = 30


def prunable(workspace: Workspace) -> list[Path]:
    is_busy = any(is_alive(workspace).values())
    require(not is_busy, "A run is in progress, and may need any of the data. Prune when it has ended.")
    runs = [run for run in every_run(workspace) if Lineage.from_tags(run.data.tags).key]
    unfinished = {run.info.run_id: Lineage.from_tags(run.data.tags) for run in runs if _is_unfinished(run, runs)}
    needed = [*unfinished.values(), *(version.lineage for version in _versions_in_use(workspace))]

    kept = {name for lineage in needed for name in lineage.folders.split()}
    kept |= {copy.parent.name for copy in latest_copies(workspace.raw)}
    hashes = {lineage.data_hash for lineage in needed if not lineage.folders}
    for file in workspace.text.glob("*/corpus.json"):
        with suppress(ValueError):  # a damaged folder is of no use to anyone
            if TextFolder(file.parent).facts()["hash"] in hashes:
                kept.add(file.parent.name)

    folders = (
        path for parent in (workspace.raw, workspace.text, workspace.tokens) for path in sorted(parent.glob("*"))
    )
    data = [path for path in folders if outputs.OUR_FOLDER.fullmatch(path.name) and path.name not in kept]
    files = [checkpoint_file(Run(workspace, run.info.run_id)) for run in runs]
    checkpoints = [file for file, run in zip(files, runs, strict=True) if run.info.run_id not in unfinished]
    leftovers = [partial for file in files for name in (".partial-*", ".tmp*") for partial in file.parent.glob(name)]
    return [path for path in (*data, *checkpoints, *leftovers) if path.exists() and not path.is_symlink()]


def size_of(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        outputs.remove(path)
    else:
        path.unlink()


def _is_unfinished(run: RunRecord, runs: list[RunRecord]) -> bool:
    """One that was deleted, or left for a month while its model went on without it, is given up."""
    state, last_seen = RunState.from_tags(run.data.tags), max(run.info.start_time, run.info.end_time or 0)
    if run.info.lifecycle_stage != "active" or state.verdict or state.validated:
        return False
    later = (
        each for each in runs if each.info.experiment_id == run.info.experiment_id and each.info.start_time > last_seen
    )
    is_overtaken = any(RunState.from_tags(each.data.tags).verdict for each in later)
    return not (is_overtaken and time.time() - last_seen / 1000 > ABANDONED_DAYS * 86_400)


def _versions_in_use(workspace: Workspace) -> Iterator[Version]:
    """Those with an alias, and each model's latest, whose data an unchanged run would only make again."""
    for registry in registries(workspace):
        versions, aliased = registry.versions(), set(registry.aliases().values())
        yield from (each for each in versions if each.number in aliased or each is versions[-1])
