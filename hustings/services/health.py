"""What the workers, the schedules and the runs are doing, and whether any of it needs a person."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, StateType, WorkerStatus
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.server.schemas.schedules import SCHEDULE_TYPES
from pydantic import TypeAdapter

from tasks.orchestration import flow_labels as labels
from tasks.orchestration.states import reason_for
from tasks.workspace.folders import Workspace
from tasks.workspace.running_flows import is_alive

from .flow_runs import TOP_FLOWS, flow_runs, model_of, named

RECENT_RUNS = 8
GRACE = timedelta(minutes=1)  # a worker takes a run within seconds
BEGUN = tuple(state for state in StateType if state != StateType.SCHEDULED)


@dataclass
class Health:
    workers: dict[str, list[str]] = field(default_factory=dict)
    schedules: list[dict[str, str]] = field(default_factory=list)
    runs: list[dict[str, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def ask_prefect(self, workspace: Workspace) -> None:
        with get_client(sync_client=True) as client:
            deployments = client.read_deployments(flow_filter=named())
            for pool in sorted({each.work_pool_name for each in deployments if each.work_pool_name}):
                workers = client.read_workers_for_work_pool(pool)
                self.workers[pool] = [worker.name for worker in workers if worker.status == WorkerStatus.ONLINE]

            recent = _begun(client)
            self.runs = [_described(run, workspace) for run in recent[:RECENT_RUNS]]
            latest = _latest(recent)
            for deployment in (each for each in deployments if each.schedules):
                self._add_schedule(deployment)
                latest += _latest(_begun(client, deployment)) if _is_on(deployment) else []
            for run in {run.id: _described(run, workspace) for run in latest}.values():
                if run["state"] in ("Failed", "Crashed", "TimedOut"):
                    self.problems.append(f"The latest run of {run['model']} {run['state'].lower()}. {run['reason']}")
            self._find_overdue(client)

    def _add_schedule(self, deployment: DeploymentResponse) -> None:
        rules = (getattr(each.schedule, "cron", None) or str(each.schedule) for each in deployment.schedules)
        next_run = _time(min(_next_times(deployment), default=None)) if _is_on(deployment) else "off"
        self.schedules.append({"schedule": deployment.name, "when": ", ".join(rules), "next run": next_run})

    def _find_overdue(self, client: SyncPrefectClient) -> None:
        """A run that waits its turn behind another is not overdue."""
        busy = {run.work_pool_name for run in flow_runs(client, StateType.RUNNING, StateType.PENDING)}
        waiting = flow_runs(client, StateType.SCHEDULED, due=True, sort=FlowRunSort.EXPECTED_START_TIME_DESC)
        for pool, run in {run.work_pool_name or "": run for run in waiting}.items():
            due = run.expected_start_time or datetime.now(UTC)
            if not self.workers.get(pool):
                self.problems.append(
                    f"A run is overdue: the pool '{pool}' has no worker. `hustings worker --pool {pool}`"
                )
            elif pool not in busy and datetime.now(UTC) - due > GRACE:
                self.problems.append(f"A run on the pool '{pool}' is overdue since {_time(due)}. See the worker's log.")


def _next_times(deployment: DeploymentResponse) -> list[datetime]:
    """From the rules themselves: Prefect plans runs only some time after a change, and only 100 days ahead."""
    rules = [
        TypeAdapter(SCHEDULE_TYPES).validate_python(each.schedule.model_dump())
        for each in deployment.schedules
        if each.active
    ]
    return [moment for rule in rules for moment in asyncio.run(rule.get_dates(n=1))]


def _is_on(deployment: DeploymentResponse) -> bool:
    return not deployment.paused and any(schedule.active for schedule in deployment.schedules)


def _begun(client: SyncPrefectClient, deployment: DeploymentResponse | None = None) -> list[FlowRun]:
    runs = flow_runs(client, *BEGUN, flows=TOP_FLOWS, deployment=deployment.id if deployment else None)
    return [run for run in runs if run.state_name != labels.MISSED]


def _latest(runs: list[FlowRun]) -> list[FlowRun]:
    """The latest, and the latest that has ended. A failure stands until another run ends, unless one takes it up."""
    ended = [run for run in runs if run.state and run.state.is_final()][:1]
    return runs[:1] + [run for run in ended if run.labels.get(labels.RECOVERY) != labels.RETRIED]


def _described(run: FlowRun, workspace: Workspace) -> dict[str, str]:
    state, message = run.state_name or "", reason_for(run.state)
    if run.state_type == StateType.RUNNING and is_alive(workspace).get(str(run.id)) is False:
        state, message = "Crashed", "Its process died."  # and no worker has marked it yet
    reason = run.labels.get(labels.OUTCOME) or message
    return {
        "started": _time(run.start_time or run.expected_start_time),
        "model": model_of(run),
        "state": state,
        "reason": " ".join(f"{reason} {run.labels.get(labels.RECOVERY, '')}".split()),
    }


def _time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}" if moment else ""
