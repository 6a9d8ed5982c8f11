"""List versions, and choose the champion by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from tasks.metrics.wording import describe
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from .options import AsJson, print_json, print_table

if TYPE_CHECKING:
    from tasks.tracking.registry import Registry

SCORES = ("bits_per_byte", "bleu", "chrf")


def models(*, as_json: AsJson = False) -> None:
    """List every version of every registered model."""
    rows = list(versions())
    if as_json:
        print_json(rows)
    elif not rows:
        print("No models are registered here. `hustings ingest-train sotu` trains one.")
    else:
        cells = (
            [f"{row['name']}/{row['version']}", " ".join(row["aliases"]), score_of(row), row["registered"]]
            for row in rows
        )
        print_table([["model", "aliases", "test score", "registered"], *cells])
        for row in rows:
            if row["caveat"]:
                print(f"{row['name']}/{row['version']}: {row['caveat']}")


def promote(name: str, version: int, /) -> None:
    """Make a version the champion, whatever the gate said.

    Args:
        name: The registered model.
        version: The version's number.
    """
    with _moving_champion(name, version) as registry:
        _require_whole(name, version)
        registry.promote(version)


def rollback(name: str, /) -> None:
    """Restore the champion that the present one replaced.

    Args:
        name: The registered model.
    """
    with _moving_champion(name, "champion") as registry:
        for restored in registry.predecessors()[-1:]:
            _require_whole(name, restored)
        registry.rollback()


def _require_whole(name: str, version: int) -> None:
    from tasks.tracking.models.loading import damage_to

    if damage := damage_to(f"{name}/{version}"):
        raise UserError(f"{damage.problem} Name another version with `hustings promote`.")


@contextmanager
def _moving_champion(name: str, must_exist: int | str) -> Iterator[Registry]:
    from tasks.orchestration.locks import alias_lock
    from tasks.recipes.model_names import CHAMPION
    from tasks.tracking.registry import Registry

    from ..services.prefect_client import connect_to_prefect

    registry = Registry(name)
    registry.version(must_exist)
    if not Workspace.current().database:  # with a remote registry, the lock is Prefect's
        connect_to_prefect()
    with alias_lock(name):
        yield registry
        print(f"{name}/{registry.aliases()[CHAMPION]} is the champion.")


def score_of(row: dict[str, Any]) -> str:
    return describe({name: row[name] for name in SCORES if row[name] is not None})


def versions() -> Iterator[dict[str, Any]]:
    from tasks.tracking.registry import Registry, model_names

    for registry in map(Registry, model_names()):
        aliases = registry.aliases()
        for version in registry.versions():
            created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC)
            is_ours = "data_hash" in version.tags  # other people's tags can hold anything
            scores = {name: is_ours and version.tags.get(f"test_{name}") for name in SCORES}
            yield {
                "name": registry.name,
                "version": int(version.version),
                "aliases": sorted(alias for alias, number in aliases.items() if number == int(version.version)),
                **{name: float(score) if score else None for name, score in scores.items()},
                "registered": created.isoformat(timespec="seconds"),
                "run_id": version.run_id,
                "reason": version.tags.get("reason", ""),
                "caveat": version.tags.get("caveat", ""),
            }
