"""What the current workspace holds, as tables. Libraries are imported late, because every command loads this file."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from tasks.workspace.folders import Workspace
from transformer.errors import require

from .frames import Source, as_paths

if TYPE_CHECKING:
    from pandas import DataFrame

SCORES = ("bits_per_byte", "bleu", "chrf")


def versions() -> DataFrame:
    """A row for every version of every model, as `hustings models` lists them."""
    from pandas import DataFrame

    columns = ["name", "version", "aliases", *SCORES, "registered", "run_id", "reason", "caveat"]
    table = DataFrame(version_rows(Workspace.current()), columns=columns)
    return table.astype({"registered": "datetime64[s, UTC]", **dict.fromkeys(SCORES, float)})


def trials(model: str) -> DataFrame:
    """A row for each trial of the sweep that this MODEL won, with a column for each setting and each score."""
    from pandas import DataFrame

    from tasks.tracking.models.loading import registered_version
    from tasks.tracking.trials import trials_beside

    version = registered_version(Workspace.current(), model)
    rows = [asdict(each) for each in trials_beside(version.run)] if version else []
    require(rows, f"{model} did not come from a sweep.")
    return DataFrame([row.pop("settings") | row.pop("metrics") | row for row in rows])


def corpus(*sources: Source, pairs: bool = False, **settings: Any) -> DataFrame:
    """A row for each clean document or pair, as `hustings convert` prints them. The settings are a recipe's."""
    from pandas import DataFrame

    from .commands.corpus import read_corpus

    with TemporaryDirectory() as folder, as_paths(Path(folder, "frames"), source=sources) as paths:
        return DataFrame(read_corpus(Workspace.current(), paths["source"], pairs, settings).records())


def version_rows(workspace: Workspace) -> Iterator[dict[str, Any]]:
    from tasks.tracking.registry import registries

    for registry in registries(workspace):
        aliases = registry.aliases()
        for version in registry.versions():
            yield {
                "name": version.name,
                "version": version.number,
                "aliases": sorted(alias for alias, number in aliases.items() if number == version.number),
                **{name: version.scores.get(name) for name in SCORES},
                "registered": version.registered.isoformat(timespec="seconds"),
                "run_id": version.run.id,
                "reason": version.state.reason,
                "caveat": version.state.caveat,
            }
