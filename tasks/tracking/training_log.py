"""What a run sends to MLflow while it trains: its curves and its checkpoint."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from mlflow.entities import Metric

from transformer.errors import DamagedError

from ..workspace.console import console
from ..workspace.outputs import scratch_folder
from .artifacts import path_of
from .runs import Run, points
from .uploader import Uploader

CHECKPOINT = "checkpoint.safetensors"
PATIENCE_SECONDS = 1800
METRICS_AT_ONCE = 1000  # MLflow's limit


def checkpoint_file(run: Run) -> Path:
    """Among the run's artifacts if they are on this disk, and otherwise in the workspace."""
    workspace, artifacts = run.workspace, path_of(run.artifact_uri)
    return (artifacts if artifacts and workspace.database else workspace.checkpoints / run.id) / CHECKPOINT


def discard_checkpoint(run: Run) -> None:
    path = checkpoint_file(run)
    path.unlink(missing_ok=True)
    run.discard(CHECKPOINT)
    if path.parent.name == run.id and path.parent.exists() and not any(path.parent.iterdir()):
        path.parent.rmdir()


def _verified_step(checkpoint: Path) -> int:
    from transformer.training.checkpoint import read_state

    try:
        return read_state(checkpoint).step
    except DamagedError as error:
        console.print(f"{error.problem} It is not used.")
        checkpoint.unlink()
        return 0


class TrainingLog(Uploader):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run, self.checkpoint = run, checkpoint_file(run)
        self._is_remote = self.checkpoint.is_relative_to(run.workspace.checkpoints)
        self._points: list[Metric] = []

    def fetch_checkpoint(self) -> None:
        """Keep this worker's own checkpoint, or the run's if another worker came further. Drop any that is damaged."""
        own_step, sent_step = _verified_step(self.checkpoint), self.run.state.checkpoint_step
        if self._is_remote and sent_step > own_step and self.run.has(CHECKPOINT):
            self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
            with self.run.fetched(CHECKPOINT, beside=self.checkpoint.parent) as copy:
                if _verified_step(copy) > own_step:
                    shutil.move(copy, self.checkpoint)
        if sent_step and not self.checkpoint.exists():
            console.print(f"No whole checkpoint is left of step {sent_step:,}, so training starts again.")

    def add(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        self._points += points(metrics, step)
        self.put("metrics", self._send_points)

    def add_checkpoint(self, step: int) -> None:
        def send() -> None:
            if self._is_remote:
                # Training replaces the file every few seconds, and an upload may read it by name more than once.
                with scratch_folder(self.checkpoint.parent) as folder:
                    self.run.log_file(self.checkpoint.copy_into(folder))
            self.run.update(checkpoint_step=step)

        self.put("checkpoint", send)

    def finish(self) -> None:
        """Returns once the metrics have arrived, and so once the server is there to take the model."""
        self.withdraw("checkpoint")
        self.flush(PATIENCE_SECONDS)

    def _send_points(self) -> None:
        while batch := self._points[:METRICS_AT_ONCE]:
            self.run.client.log_batch(self.run.id, metrics=batch)
            del self._points[: len(batch)]
