"""A lock that holds across machines: the lease on the one slot of a Prefect concurrency limit.

Prefect's own `concurrency` stops renewing for good after a few seconds without a server.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from uuid import UUID

from httpx import HTTPStatusError
from prefect import get_client

from ..workspace.console import console
from ..workspace.periodic import every
from .states import OUTAGE

LEASE_SECONDS = 600  # it outlasts a restart of the server that is shorter than this
RENEWAL_SECONDS = 20
POLL_SECONDS = 1


@contextmanager
def leased(name: str, record: Path) -> Iterator[None]:
    """The lease's id is kept in the file `record`, so that it can be given back if this process dies."""
    limit = f"hustings {name}"
    release(record)
    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(limit, limit=1)
    if not _acquire(limit, record):
        console.print(f"Waiting for the lock on the {name}")
        while not _acquire(limit, record):
            time.sleep(POLL_SECONDS)
    # A renewal that finds its lease gone takes a new one, so it must not overlap the release.
    turn = threading.Lock()

    def renew() -> None:
        with turn:
            _renew(limit, record)

    try:
        with every(RENEWAL_SECONDS, renew):
            yield
    finally:
        with turn, suppress(*OUTAGE):  # the record stays, and the next to come gives the lease back
            release(record)


def release(record: Path) -> None:
    with get_client(sync_client=True) as client, suppress(FileNotFoundError, ValueError):
        client.release_concurrency_slots_with_lease(UUID(record.read_text(encoding="utf-8")))
    record.unlink(missing_ok=True)


def _acquire(limit: str, record: Path) -> bool:
    with get_client(sync_client=True) as client:
        try:
            answer = client.increment_concurrency_slots_with_lease([limit], 1, "concurrency", LEASE_SECONDS)
        except HTTPStatusError as error:
            if error.response.status_code != HTTPStatus.LOCKED:
                raise
            return False
    record.write_text(answer.json()["lease_id"], encoding="utf-8")
    return True


def _renew(limit: str, record: Path) -> None:
    with get_client(sync_client=True) as client:
        try:
            client.renew_concurrency_lease(UUID(record.read_text(encoding="utf-8")), LEASE_SECONDS)
        except HTTPStatusError as error:
            if error.response.status_code == HTTPStatus.GONE and record.exists():  # it ran out in a long outage
                _acquire(limit, record)
