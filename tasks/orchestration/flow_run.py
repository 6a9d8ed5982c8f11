"""Tie the work to the Prefect flow run that does it, so that others can tell what became of it."""

import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime

from httpx import HTTPError
from prefect import get_client
from prefect.runtime import deployment, flow_run
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from transformer.errors import UserError

from ..tracking.runs import Run
from ..tracking.store import require_answer
from ..workspace.folders import Workspace
from ..workspace.periodic import every
from ..workspace.running_flows import marked_running
from .flow_labels import HEARTBEAT, MODEL, SCHEDULED, UNATTENDED

RESTART_SECONDS = 300
HEARTBEAT_SECONDS = 60
QUICK_TRIES = 20
FULL_DISK = re.compile("No space left on device|disk is full|Disk quota exceeded")


@contextmanager
def working_on(workspace: Workspace, model: str) -> Iterator[None]:
    """Around a whole flow."""
    try:
        with marked_running(workspace, flow_run.id), every(HEARTBEAT_SECONDS, _send_heartbeat):
            label(MODEL, model)
            if not workspace.database:  # only a server can be down, and `deployment.id` costs a request
                require_answer(workspace, RESTART_SECONDS if deployment.id else 0)  # nobody is there to try again
            yield
    except Exception as error:
        if FULL_DISK.search(str(error)):
            raise UserError("The disk is full. Free some space, as `hustings prune` does, and run again.") from error
        raise


def _send_heartbeat() -> None:
    """Prefect's own heartbeats are events, which need a WebSocket. A label gets through any proxy."""
    label(HEARTBEAT, datetime.now(UTC).isoformat(timespec="seconds"))


def is_scheduled() -> bool:
    return bool({SCHEDULED, UNATTENDED} & set(flow_run.tags))


def running(run: Run) -> AbstractContextManager[None]:
    return run.running(flow_run.id)


def label(name: str, value: str) -> None:
    with get_client(sync_client=True) as client:
        # A server on SQLite refuses this while it records a task, and Prefect would wait two seconds to try again.
        for _ in range(QUICK_TRIES):
            with suppress(HTTPError), temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):
                client.update_flow_run_labels(flow_run.id, {name: value})
                return
            time.sleep(0.03)
        client.update_flow_run_labels(flow_run.id, {name: value})
