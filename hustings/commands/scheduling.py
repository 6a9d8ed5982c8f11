"""Retrain on a schedule."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tasks.workspace.folders import Workspace
from transformer.errors import require

from .training import Training


def schedule(
    recipe: Annotated[str, Parameter(help="A built-in recipe or a YAML file. Without --cron, a model or `weekly`.")],
    /,
    *,
    cron: str | None = None,
    timezone: str = "UTC",
    pool: Literal["cpu", "gpu"] = "cpu",
    off: bool = False,
    options: Training | None = None,
) -> None:
    """Retrain a model whenever a schedule finds its source changed. Without --cron, switch a schedule on again.

    Args:
        cron: Minute, hour, day, month and weekday: '0 3 * * 1' is every Monday at 03:00.
        timezone: That of --cron, such as Europe/Paris.
        pool: Where to train.
        off: Pause the schedule.
    """
    from ..services.deployments import deploy
    from ..services.prefect_client import connect_to_prefect

    options, workspace = options or Training(), Workspace.current()
    checked = options.recipe(recipe) if cron and not off else None
    require(checked or off or options == Training(name=options.name), "Give --cron too: it replaces the schedule.")
    is_served = connect_to_prefect(workspace)
    deploy(workspace, unless_deployed=True)

    from tasks.orchestration.notifications import Notifier

    from ..services.schedules import cron_schedule, deployment_name, put_on_schedule, switch

    if checked and cron:
        when = cron_schedule(cron, timezone)
        parameters = options.parameters(workspace, checked) | {"pool": None if pool == "cpu" else pool}
        put_on_schedule(checked.name, when, parameters)
        Notifier(workspace, checked.name, checked.notify).subscribe(is_scheduled=True)
        print(f"{checked.name} is on the schedule '{cron}' ({timezone}): ingest-train/{deployment_name(checked.name)}.")
    else:
        name = options.name or _model_of(recipe)
        switch(name, on=not off)
        print(f"The schedule of {name} is {'off' if off else 'on'}.")
    if not off and not is_served:
        print("It runs only while the services do: `hustings up`.")


def _model_of(recipe: str) -> str:
    from tasks.recipes.recipe import load_recipe

    return load_recipe(recipe, Path.cwd(), source="any").name if Path(recipe).is_file() else recipe
