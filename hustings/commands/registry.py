"""List versions, and choose the champion by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from tasks.workspace import Workspace

from .options import AsJson, print_json

if TYPE_CHECKING:
    from tasks.tracking.registry import Registry


def models(*, as_json: AsJson = False) -> None:
    """List every version of every registered model."""
    from rich.console import Console
    from rich.table import Table

    rows = list(_versions())
    if as_json:
        print_json(rows)
    elif not rows:
        print("No models are registered here. `hustings ingest-train sotu` trains one.")
    else:
        table = Table("model", "aliases", "test bits per byte", "registered", box=None)
        for row in rows:
            score = f"{row['bits_per_byte']:.4f}" if row["bits_per_byte"] else ""
            table.add_row(f"{row['name']}/{row['version']}", " ".join(row["aliases"]), score, row["registered"])
        Console(markup=False).print(table)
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
        registry.promote(version)


def rollback(name: str, /) -> None:
    """Restore the champion that the present one replaced.

    Args:
        name: The registered model.
    """
    with _moving_champion(name, "champion") as registry:
        registry.rollback()


@contextmanager
def _moving_champion(name: str, must_exist: int | str) -> Iterator["Registry"]:
    from tasks.locks import alias_lock
    from tasks.tracking.registry import CHAMPION, Registry

    from ..services.prefect_client import connect_to_prefect

    registry = Registry(name)
    registry.version(must_exist)
    if not Workspace.current().database:  # with a remote registry, the lock is Prefect's
        connect_to_prefect()
    with alias_lock(name):
        yield registry
        print(f"{name}/{registry.aliases()[CHAMPION]} is the champion.")


def _versions() -> Iterator[dict[str, Any]]:
    from tasks.tracking.registry import Registry, model_names

    for registry in map(Registry, model_names()):
        aliases = registry.aliases()
        for version in registry.versions():
            created = datetime.fromtimestamp(version.creation_timestamp / 1000, UTC)
            score = version.tags.get("test_bits_per_byte")
            yield {
                "name": registry.name,
                "version": int(version.version),
                "aliases": sorted(alias for alias, number in aliases.items() if number == int(version.version)),
                "bits_per_byte": float(score) if score else None,
                "registered": created.isoformat(timespec="seconds"),
                "run_id": version.run_id,
                "reason": version.tags.get("reason", ""),
                "caveat": version.tags.get("caveat", ""),
            }
