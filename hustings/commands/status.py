"""Say what happened while nobody was looking."""

import os
import sys
from dataclasses import asdict
from typing import Any

from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from .options import AsJson, print_json, print_table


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
    problems = [f"Down: {down}. `hustings up` starts what has stopped."] * bool(down)
    found: dict[str, Any] = {"services": services, "workers": {}, "schedules": [], "runs": [], "champions": []}

    # With the services down, a temporary server still tells what happened before.
    has_history = users_prefect or (workspace.services / "prefect" / "prefect.db").exists()
    for ask in [_from_prefect, _champions] if has_history else [_champions]:
        try:
            found |= ask()
            problems += found.pop("problems", [])
        except UserError as error:
            problems.append(str(error))
    if not stack and not users_prefect:  # a server that has only just started does not know that they are gone
        found["workers"] = {pool: [] for pool in found["workers"]}
    return found | {"problems": problems}


def _from_prefect() -> dict[str, Any]:
    from ..services.prefect_client import connect_to_prefect

    connect_to_prefect()
    from ..services.health import Health

    health = Health()
    health.ask_prefect(Workspace.current())
    return asdict(health)


def _champions() -> dict[str, Any]:
    from tasks.tracking.models.loading import damage_to_champion

    from .registry import score_of, versions

    every = list(versions())
    champions = {row["name"]: row for row in every if "champion" in row["aliases"]}
    latest = {row["name"]: row for row in every if score_of(row)}  # other people's models have no score of ours
    problems = [
        f"{name} has no champion. Of {name}/{row['version']}, the gate said: {row['reason'] or 'nothing yet.'}"
        for name, row in latest.items()
        if name not in champions
    ]
    if Workspace.current().database:  # a remote registry's would all have to be downloaded
        problems += [str(damage) for name in latest if (damage := damage_to_champion(name))]
    rows = [
        {"champion": f"{name}/{row['version']}", "test score": score_of(row), "registered": row["registered"]}
        for name, row in champions.items()
    ]
    return {"champions": rows, "problems": problems}
