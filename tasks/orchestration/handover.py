"""Have a pool's worker do a run's heavy stages. It needs no shared disk: the data travels through MLflow."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterName
from prefect.client.schemas.objects import FlowRun, WorkerStatus
from prefect.client.schemas.sorting import FlowRunSort
from prefect.context import FlowRunContext
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling

from transformer.errors import UserError, require
from transformer.formats import checksums

from ..corpus.prepared import Prepared
from ..corpus.sources.addresses import public
from ..corpus.text_folder import TextFolder
from ..recipes.recipe import Recipe
from ..tracking.artifacts import INPUTS
from ..tracking.runs import Run
from ..workspace.outputs import is_usable, publish, remove, scratch_folder
from .flow_labels import RECOVERY, RETRIED
from .pools import POOLS
from .progress import say
from .states import OUTAGE, reason_for

Job = Literal["plan", "validate", "evaluate"]
POLL_SECONDS = 1
NO_WORKER_SECONDS = 1800


def usable_pool(pool: str | None) -> str | None:
    """None if this run has the pool's only worker, for which it would wait for ever."""
    require(pool in (None, *POOLS), f"There is no pool '{pool}'. Use {' or '.join(POOLS)}.")
    context = FlowRunContext.get()
    is_own = pool and context and context.flow_run and context.flow_run.work_pool_name == pool
    return None if pool and is_own and workers_on(pool) < 2 else pool


def hand_over(pool: str, job: Job, recipe: Recipe, data: Prepared, run: Run) -> None:
    """A job that an earlier attempt left running is taken as it is."""
    child = _child(run)
    if child and _is_unsettled(child) and child.state_name != "Cancelling":
        return
    run.log_folder(data.text.path, f"{INPUTS}/text")
    run.log_folder(data.tokens, f"{INPUTS}/tokens")
    # The worker fetches nothing, judges nothing and tells nobody, so it needs no secret.
    settings = {name: value for name, value in recipe.changes().items() if name not in ("notify", "gate.gate_on")}
    parameters = {
        "job": job,
        "run_id": run.id,
        "settings": settings | {"source": [public(source) for source in recipe.source]},
        "folders": data.folders,
        "parent": data.parent,
    }
    try:
        run_deployment(f"train-evaluate/{pool}", parameters=parameters, flow_run_name=run.id, timeout=0)
    except ObjectNotFound:
        raise UserError(f"Nothing is deployed on the pool '{pool}'. Use cpu or gpu, after `hustings up`.") from None


def run_on_pool(pool: str, job: Job, recipe: Recipe, data: Prepared, run: Run) -> None:
    """A job that fails fails the caller."""
    with cancelling_on_exit([run]):
        hand_over(pool, job, recipe, data, run)
        failure = wait_for(pool, run)
    require(not failure, failure)


def received(run: Run, folders: list[str], parent: str | None) -> Prepared:
    """The data that was handed over, in this worker's own workspace."""
    require(all(name.isalnum() for name in folders), "The data's folders must be named by their hashes.")
    workspace = run.workspace
    text, tokens = workspace.text / folders[0], workspace.tokens / folders[1]
    if not TextFolder(text).has(run.lineage.data_hash):
        remove(text)
    for kind, target in (("text", text), ("tokens", tokens)):
        if not is_usable(target):
            with run.fetched(f"{INPUTS}/{kind}") as sent, scratch_folder(target.parent) as copy:
                checksums.verify(sent, remedy="Run the flow again, which sends the data anew.")
                publish(shutil.copytree(sent, copy, dirs_exist_ok=True), target)
    return Prepared(workspace, TextFolder(text), tokens, parent)


@contextmanager
def cancelling_on_exit(runs: list[Run]) -> Iterator[None]:
    """No job outlives the flow that waits for it."""
    try:
        yield
    except BaseException:
        with suppress(*OUTAGE), get_client(sync_client=True) as client:
            for child in filter(None, map(_child, runs)):
                if child.state and not child.state.is_final():
                    client.set_flow_run_state(child.id, Cancelled() if child.state.is_scheduled() else Cancelling())
        raise


def wait_for(pool: str, run: Run) -> str:
    """Why the run's job failed, or nothing if it is done."""
    unstaffed_since = None
    while True:
        with suppress(*OUTAGE):  # Prefect may be restarting
            child = _child(run)
            if child is None or child.state is None:
                return "Its job was deleted."
            if child.state.is_completed():
                run.discard(INPUTS)
                return ""
            if not _is_unsettled(child):
                return f"Its job on the pool '{pool}' ended as {child.state.name}. {reason_for(child.state)}".strip()
            if workers_on(pool):
                unstaffed_since = None
            elif unstaffed_since is None:
                unstaffed_since = time.monotonic()
                say(f"The pool '{pool}' has no worker. Waiting for one: `hustings worker --pool {pool}`.")
            elif time.monotonic() - unstaffed_since > NO_WORKER_SECONDS:
                raise UserError(f"The pool '{pool}' had no worker for {NO_WORKER_SECONDS // 60} minutes. Start one.")
        time.sleep(POLL_SECONDS)


def workers_on(pool: str) -> int:
    with get_client(sync_client=True) as client:
        return sum(worker.status == WorkerStatus.ONLINE for worker in client.read_workers_for_work_pool(pool))


def _child(run: Run) -> FlowRun | None:
    """The latest. They are named after the run, and so is one that takes up another."""
    named = FlowRunFilter(name=FlowRunFilterName(any_=[run.id]))
    with get_client(sync_client=True) as client:
        found = client.read_flow_runs(flow_run_filter=named, sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=1)
    return found[0] if found else None


def _is_unsettled(child: FlowRun) -> bool:
    if child.state and child.state.is_crashed():
        # The janitor beside each of our workers says within seconds whether it takes the job up again.
        is_recent = datetime.now(UTC) - child.state.timestamp < timedelta(minutes=10)
        return child.labels.get(RECOVERY, RETRIED if is_recent else "") == RETRIED
    return not (child.state and child.state.is_final())
