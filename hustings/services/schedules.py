"""A user's schedule is a deployment of `ingest-train`, which Prefect's database keeps."""

from typing import Any

from prefect import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from pydantic import ValidationError

from transformer.errors import UserError

WEEKLY = "weekly"  # the schedule of prefect.yaml


def cron_schedule(cron: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("timezone",):
            raise UserError(f"There is no time zone '{timezone}'. Name one such as Europe/Paris.") from None
        raise UserError(f"'{cron}' is not a cron expression. '0 3 * * 1' is every Monday at 03:00.") from None


def deployment_name(model: str) -> str:
    return f"schedule-{model}"


def put_on_schedule(model: str, schedule: CronSchedule, parameters: dict[str, Any]) -> None:
    """It replaces any that the model had."""
    with get_client(sync_client=True) as client:
        default = client.read_deployment_by_name("ingest-train/default")
        client.create_deployment(
            default.flow_id,
            deployment_name(model),
            description=f"Retrain {model} when its source has changed.",
            schedules=[DeploymentScheduleCreate(schedule=schedule, active=True)],
            parameters=parameters,
            parameter_openapi_schema=default.parameter_openapi_schema,
            entrypoint=default.entrypoint,
            pull_steps=[],
            work_pool_name=default.work_pool_name,
            paused=False,
        )


def switch(name: str, on: bool) -> None:
    """`name` is a model's, or `weekly`."""
    with get_client(sync_client=True) as client:
        try:
            deployment = client.read_deployment_by_name(
                f"ingest-train/{name if name == WEEKLY else deployment_name(name)}"
            )
        except ObjectNotFound:
            raise UserError(f"{name} has no schedule. Give it one with --cron, such as --cron '0 3 * * 1'.") from None
        for schedule in deployment.schedules:
            client.update_deployment_schedule(deployment.id, schedule.id, active=on)
