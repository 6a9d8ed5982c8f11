"""What a task tells its user, both at the terminal and in Prefect's UI."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.artifacts import create_progress_artifact
from prefect.client.schemas.actions import ArtifactUpdate

from ..tracking.uploader import Uploader
from ..workspace.console import ShowProgress, console, progress_bar


def say(message: str) -> None:
    console.print(message)
    get_run_logger().info(message)


@contextmanager
def shared_progress_bar(title: str) -> Iterator[ShowProgress]:
    artifact = cast(UUID, create_progress_artifact(0.0, description=title))

    with get_client(sync_client=True) as client, Uploader() as uploader, progress_bar(title) as show_here:

        def show(done: float | None, detail: str) -> None:
            show_here(done, detail)
            update = ArtifactUpdate(data=100.0 * (done or 0), description=f"{title} {detail}")
            uploader.put("progress", lambda: client.update_artifact(artifact, update))

        yield show
