"""List versions, and choose the champion by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tasks.metrics.wording import describe
from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ..options import AsJson, print_json, print_table

if TYPE_CHECKING:
    from tasks.tracking.registry import Registry, Version

from ..tables import SCORES, version_rows


def models(*, as_json: AsJson = False) -> None:
    """List every version of every registered model."""
    rows = list(version_rows(Workspace.current()))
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
    with _moving_champion(name, version, "promote") as registry:
        _require_whole(registry.version(version))
        registry.promote(version)


def rollback(name: str, /) -> None:
    """Restore the champion that the present one replaced.

    Args:
        name: The registered model.
    """
    with _moving_champion(name, "champion", "rollback") as registry:
        for restored in registry.predecessors()[-1:]:
            _require_whole(registry.version(restored))
        registry.rollback()


def _require_whole(version: Version) -> None:
    from tasks.tracking.models.damage import damage_to

    if damage := damage_to(version):
        raise UserError(f"{damage.problem} Name another version with `hustings promote`.")
    if version.state.read_forgotten:
        raise UserError(f"{version} has read text that was forgotten. Name another version with `hustings promote`.")


@contextmanager
def _moving_champion(name: str, must_exist: int | str, command: str) -> Iterator[Registry]:
    from tasks.forgetting.deletion import delete_replaced
    from tasks.orchestration.locks import alias_lock
    from tasks.tracking.registry import Registry
    from tasks.tracking.store import model_state

    from ..services.prefect_client import connect_to_prefect

    workspace = Workspace.current()
    registry = Registry(workspace, name)
    registry.version(must_exist)
    if not workspace.database:  # with a remote registry, the lock is Prefect's
        connect_to_prefect(workspace)
    with alias_lock(workspace, name):
        before = registry.champion()
        yield registry
        delete_replaced(registry)
        champion = registry.champion()
        print(f"{champion} is the champion.")
    if str(champion) != str(before) and model_state(workspace, name).urls:
        _announce(workspace, name, f"{champion} is the champion", f"`hustings {command}` chose it by hand.", before)


def _announce(workspace: Workspace, name: str, title: str, body: str, replaced: Version | None) -> None:
    """The champion has changed already, so nothing here may fail the command."""
    from ..services.prefect_client import connect_to_prefect

    try:
        connect_to_prefect(workspace)  # which keeps the URLs
    except UserError as error:
        console.print(f"No notification was sent. {error}")
        return
    from tasks.orchestration.notifications import Notifier

    Notifier.of_model(workspace, name).send("info", title, f"{body} It replaces {replaced}." if replaced else body)


def score_of(row: dict[str, Any]) -> str:
    return describe({name: row[name] for name in SCORES if row[name] is not None})
