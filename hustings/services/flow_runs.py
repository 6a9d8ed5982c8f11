"""Find the runs of Hustings' own flows, on a server that may have others."""

from datetime import UTC, datetime
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort

from tasks.orchestration.flow_labels import MODEL

TOP_FLOWS = ("ingest-train", "sweep")
FLOWS = (*TOP_FLOWS, "train-evaluate")


def named(flows: tuple[str, ...] = FLOWS) -> filters.FlowFilter:
    return filters.FlowFilter(name=filters.FlowFilterName(any_=list(flows)))


def model_of(run: FlowRun) -> str:
    return str(run.labels.get(MODEL) or run.parameters.get("name") or run.parameters.get("recipe", "speeches"))


def flow_runs(
    client: SyncPrefectClient,
    *states: StateType,
    flows: tuple[str, ...] = FLOWS,
    deployment: UUID | None = None,
    due: bool = False,
    sort: FlowRunSort = FlowRunSort.START_TIME_DESC,
    limit: int = 200,
) -> list[FlowRun]:
    """`due` leaves out those whose time has not come."""
    by_now = filters.FlowRunFilterExpectedStartTime.model_validate({"before_": datetime.now(UTC)})
    wanted = filters.FlowRunFilter(
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=list(states))),
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[deployment]) if deployment else None,
        expected_start_time=by_now if due else None,
    )
    return client.read_flow_runs(flow_filter=named(flows), flow_run_filter=wanted, sort=sort, limit=limit)
