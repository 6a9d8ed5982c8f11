"""What a task tells its user, both at the terminal and in Prefect's UI."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import create_progress_artifact, update_progress_artifact

from .console import ShowProgress, console, progress_bar

UI_SECONDS = 5


def say(message: str) -> None:
    console.print(message)
    get_run_logger().info(message)


@contextmanager
def shared_progress_bar(title: str) -> Iterator[ShowProgress]:
    artifact = cast(UUID, create_progress_artifact(0.0, description=title))
    sent = time.monotonic()

    with progress_bar(title) as show_here:

        def show(done: float | None, detail: str) -> None:
            nonlocal sent
            show_here(done, detail)
            if done == 1 or time.monotonic() - sent > UI_SECONDS:
                update_progress_artifact(artifact, 100.0 * (done or 0), description=f"{title}: {detail}")
                sent = time.monotonic()

        yield show
