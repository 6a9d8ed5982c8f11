"""Find what Hustings wrote and no longer needs."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mlflow.entities import Run as RunRecord
from mlflow.entities import ViewType

from transformer.errors import require

from ..corpus.sources.copies import latest_copies
from ..corpus.text_folder import TextFolder
from ..workspace import outputs
from ..workspace.folders import Workspace
from ..workspace.running_flows import is_alive
from .registry import Registry, model_names
from .runs import Run
from .store import connect, is_empty
from .training_log import checkpoint_file

OUR_FOLDER = re.compile(r"[0-9a-f]{24}|\.partial-\w+")
ABANDONED_DAYS = 30


def prunable(workspace: Workspace) -> list[Path]:
    is_busy = any(is_alive(workspace).values())
    require(not is_busy, "A run is in progress, and may need any of the data. Prune when it has ended.")
    runs = list(_runs())
    unfinished = {run.info.run_id: run.data.tags for run in runs if _is_unfinished(run, runs)}
    needed = [*unfinished.values(), *_tags_of_versions_in_use()]

    kept = {name for tags in needed for name in tags.get("folders", "").split()}
    kept |= {copy.parent.name for copy in latest_copies(workspace.raw)}
    hashes = {tags.get("data_hash") for tags in needed if "folders" not in tags}
    for file in workspace.text.glob("*/corpus.json"):
        with suppress(ValueError):  # a damaged folder is of no use to anyone
            if TextFolder(file.parent).facts()["hash"] in hashes:
                kept.add(file.parent.name)

    folders = (
        path for parent in (workspace.raw, workspace.text, workspace.tokens) for path in sorted(parent.glob("*"))
    )
    data = [path for path in folders if OUR_FOLDER.fullmatch(path.name) and path.name not in kept]
    files = [checkpoint_file(Run(run.info.run_id)) for run in runs]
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


def _runs() -> Iterator[RunRecord]:
    experiments = (
        [] if is_empty() else connect().search_experiments(ViewType.ALL, filter_string="name LIKE 'hustings/%'")
    )
    for experiment in experiments:
        yield from connect().search_runs([experiment.experiment_id], "tags.key != ''", ViewType.ALL, max_results=50_000)


def _is_unfinished(run: RunRecord, runs: list[RunRecord]) -> bool:
    """One that was deleted, or left for a month while its model went on without it, is given up."""
    if run.info.lifecycle_stage != "active" or {"verdict", "validated"} & run.data.tags.keys():
        return False
    last_seen = max(run.info.start_time, run.info.end_time or 0)
    others = (
        each for each in runs if each.info.experiment_id == run.info.experiment_id and "verdict" in each.data.tags
    )
    is_overtaken = any(each.info.start_time > last_seen for each in others)
    return not (is_overtaken and time.time() - last_seen / 1000 > ABANDONED_DAYS * 86_400)


def _tags_of_versions_in_use() -> Iterator[dict[str, str]]:
    """Those with an alias, and each model's latest, whose data an unchanged run would only make again."""
    for registry in map(Registry, model_names()):
        versions, aliased = registry.versions(), set(registry.aliases().values())
        yield from (each.tags for each in versions if int(each.version) in aliased or each is versions[-1])
