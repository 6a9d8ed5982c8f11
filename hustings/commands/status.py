"""Say what happened while nobody was looking."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tasks.metrics.wording import describe
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ..options import AsJson, print_json, print_table
from ..tables import SCORES


def status(*, as_json: AsJson = False) -> None:
    """Show the services, workers, schedules, recent runs and champions. Exit with 1 if any needs attention."""
    found = _examine(Workspace.current())
    if as_json:
        print_json(found)
    else:
        services = [{"service": name, "state": state} for name, state in found["services"].items()]
        workers = [{"pool": pool, "workers": ", ".join(names) or "none"} for pool, names in found["workers"].items()]
        for rows in filter(None, [services, workers, found["schedules"], found["runs"], found["champions"]]):
            print_table([list(rows[0]), *(list(row.values()) for row in rows)])
            print()
        print(*found["problems"] or ["All is well."], sep="\n")
    if found["problems"]:
        sys.exit(1)


def _examine(workspace: Workspace) -> dict[str, Any]:
    from ..services.stack import Stack

    stack, users_prefect = Stack.running(workspace), os.environ.get("PREFECT_API_URL")
    services = (
        stack.states() if stack else dict.fromkeys(() if users_prefect else ("prefect", "mlflow", "worker"), "down")
    )
    down = ", ".join(name for name, state in services.items() if state == "down")
    problems = [f"Down: {down}. `hustings up` starts what has stopped."] if down else []
    found: dict[str, Any] = {"services": services, "workers": {}, "schedules": [], "runs": [], "champions": []}

    # With the services down, a temporary server still tells what happened before.
    has_history = users_prefect or workspace.prefect_database.exists()
    for ask in [_from_prefect, _champions] if has_history else [_champions]:
        try:
            found |= ask(workspace)
            problems += found.pop("problems", [])
        except UserError as error:
            problems.append(str(error))
    if not stack and not users_prefect:  # a server that has only just started does not know that they are gone
        found["workers"] = {pool: [] for pool in found["workers"]}
    return found | {"problems": problems}


def _from_prefect(workspace: Workspace) -> dict[str, Any]:
    from ..services.prefect_client import connect_to_prefect

    connect_to_prefect(workspace)
    from ..services.health import Health

    health = Health()
    health.ask_prefect(workspace)
    return asdict(health)


def _champions(workspace: Workspace) -> dict[str, Any]:
    from tasks.tracking.models.damage import damage_to
    from tasks.tracking.registry import registries

    rows, problems = [], list(_undelivered(workspace))
    for registry in registries(workspace):
        ours = [version for version in registry.versions() if version.scores]
        champion = registry.champion()
        for version in (each for each in ours if each.state.read_forgotten):
            is_champion = champion and champion.number == version.number
            remedy = "Run its recipe, to replace it." if is_champion else "Run `hustings forget` again, to delete it."
            problems.append(f"{version} has read text that was forgotten. {remedy}")
        if champion:
            score = describe({name: champion.scores[name] for name in SCORES if name in champion.scores})
            registered = champion.registered.isoformat(timespec="seconds")
            rows.append({"champion": str(champion), "test score": score, "registered": registered})
            # A remote registry's champions would all have to be downloaded.
            if ours and workspace.database and (damage := damage_to(champion)):
                problems.append(str(damage))
        elif ours:
            reason = ours[-1].state.reason or "nothing yet."
            problems.append(f"{registry.name} has no champion. Of {ours[-1]}, the gate said: {reason}")
    return {"champions": rows, "problems": problems}


def _undelivered(workspace: Workspace) -> Iterator[str]:
    from tasks.corpus.sources.addresses import masked
    from tasks.tracking.store import model_states

    for model, state in sorted(model_states(workspace).items()):
        if dead := [masked(url) for url in state.urls if url in state.undelivered.split()]:
            where = f"{', '.join(dead)} at {state.undelivered_at}"
            yield f"A notification about {model} did not reach {where}. Check that service, and --notify."
