"""Mark the runs whose process died, take them up again, and drop missed runs that a later one replaces."""

import logging
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from uuid import UUID

import psutil
from prefect import get_client
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelled, Crashed

from tasks.orchestration import flow_labels as labels
from tasks.orchestration.locks import free_abandoned_locks
from tasks.orchestration.states import reason_for
from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest
from tasks.workspace.running_flows import forget, is_alive

from .flow_runs import flow_runs, model_of
from .processes import Service

POLL_SECONDS = 3
SILENCE = timedelta(minutes=10)  # without a heartbeat, for a run on another machine
STARTING = timedelta(seconds=20)  # from when a worker takes a run until its process exists
FORGOTTEN_AFTER = timedelta(days=7)
MOST_RETRIES = 3
UNFINISHED = (StateType.PENDING, StateType.RUNNING, StateType.CANCELLING)


class Janitor:
    """Several may work at once, one beside each worker."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.client = workspace, get_client(sync_client=True)
        self._missing: set[UUID] = set()
        self._in_touch_since = datetime.now(UTC)

    def keep_tidying(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            try:
                self.tidy()
            except Exception as error:  # most likely a server is restarting
                self._in_touch_since = datetime.now(UTC)
                logging.getLogger("prefect.workers").warning("Could not look for dead runs: %r", error)

    def tidy(self) -> None:
        self.mark_dead_runs()
        for run in flow_runs(self.client, StateType.CRASHED, sort=FlowRunSort.END_TIME_DESC, limit=20):
            if labels.RECOVERY not in run.labels:
                recovery = self._retry(run)
                self.client.update_flow_run_labels(run.id, {labels.RECOVERY: recovery})
                _announce_crash(self.workspace, run, recovery)
        self._drop_missed()

    def mark_dead_runs(self) -> None:
        free_abandoned_locks(self.workspace)
        here = is_alive(self.workspace)
        runs = flow_runs(self.client, *UNFINISHED)
        others = [run for run in runs if str(run.id) not in here]
        was_missing, self._missing = self._missing, self._without_a_process(others)
        dead = [run for run in runs if here.get(str(run.id)) is False]
        for run in dead + [run for run in others if run.id in was_missing & self._missing or self._is_silent(run)]:
            state: State = (
                Cancelled() if run.state_type == StateType.CANCELLING else Crashed(message="Its process died.")
            )
            self.client.set_flow_run_state(run.id, state)
            _mark_killed(self.workspace, run)
        for flow_run_id in (each for each, alive in here.items() if not alive):
            forget(self.workspace, flow_run_id)

    def _without_a_process(self, runs: list[FlowRun]) -> set[UUID]:
        """Those that died before they gave a sign of life. Only the workspace's own server has all its runs here."""
        settled = datetime.now(UTC) - STARTING
        deployed = {run.id for run in runs if run.deployment_id and run.state and run.state.timestamp < settled}
        if not deployed or not Service("prefect", self.workspace).processes():
            return set()
        alive = {(each.info["environ"] or {}).get("PREFECT__FLOW_RUN_ID") for each in psutil.process_iter(["environ"])}
        return {id for id in deployed if str(id) not in alive}

    def _is_silent(self, run: FlowRun) -> bool:
        """Each heartbeat updates the run. None reaches a server that is down, so that time does not count."""
        last_heard = max(filter(None, [run.updated, run.state.timestamp if run.state else None, self._in_touch_since]))
        return datetime.now(UTC) - last_heard > SILENCE

    def _retry(self, run: FlowRun) -> str:
        """Returns what became of it."""
        progress = _mark_killed(self.workspace, run) or str(run.labels.get(labels.PROGRESS, ""))
        has_advanced = progress != run.labels.get(labels.PROGRESS, "")
        retries = 0 if has_advanced else int(run.labels.get(labels.RETRIES, 0))
        if not run.deployment_id:
            return "The same command carries it on."
        if any(state.is_cancelling() or state.is_cancelled() for state in self.client.read_flow_run_states(run.id)):
            return "It had been cancelled."
        if run.state and run.state.timestamp < datetime.now(UTC) - FORGOTTEN_AFTER:
            return "It was too long ago to take up."
        if retries >= MOST_RETRIES:
            return f"It was taken up {retries} times without getting further, and is now left."
        self.client.create_flow_run_from_deployment(
            run.deployment_id,
            parameters=run.parameters,
            name=run.name,
            tags=[labels.UNATTENDED if tag == labels.SCHEDULED else tag for tag in run.tags],
            job_variables=run.job_variables,
            idempotency_key=f"after {run.id}",  # so that two janitors make one run
            labels={labels.RETRIES: retries + 1, labels.PROGRESS: progress},
        )
        return labels.RETRIED

    def _drop_missed(self) -> None:
        due = defaultdict(list)
        for run in flow_runs(self.client, StateType.SCHEDULED, sort=FlowRunSort.EXPECTED_START_TIME_DESC, due=True):
            if run.auto_scheduled:
                due[run.deployment_id, digest(run.parameters)].append(run)
        for _, *missed in due.values():
            for run in missed:
                self.client.set_flow_run_state(
                    run.id, Cancelled(name=labels.MISSED, message="A later run replaces it.")
                )


def _announce_crash(workspace: Workspace, run: FlowRun, recovery: str) -> None:
    from tasks.orchestration.notifications import Notifier

    model, cause = model_of(run), f"{reason_for(run.state)} {recovery}"
    Notifier.of_model(workspace, model).send("failure", f"a run of {model} crashed", cause)


def _mark_killed(workspace: Workspace, run: FlowRun) -> str:
    """Mark what it was working on in MLflow, and return a name for how far that has come."""
    from tasks.tracking.resuming import progress_of
    from tasks.tracking.runs import Run
    from tasks.tracking.store import is_empty
    from tasks.tracking.tags import RunState

    attended = [] if is_empty(workspace) else Run.tagged(workspace, None, RunState.tags_for(attended_by=str(run.id)))
    for each in attended:
        each.mark_killed()
    return digest(progress) if (progress := progress_of(attended)) else ""
