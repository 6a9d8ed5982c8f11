"""What a run sends to MLflow while it trains: its curves and its checkpoint."""

from collections.abc import Mapping
from pathlib import Path

from mlflow.entities import Metric

from transformer.errors import DamagedError

from ..workspace.console import console
from ..workspace.folders import Workspace
from ..workspace.outputs import scratch_folder
from .artifact_names import WEIGHTS
from .relocation import path_of
from .runs import Run, points
from .store import connect
from .uploader import Outbox

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_STEP = "checkpoint_step"  # a tag
PATIENCE_SECONDS = 1800
METRICS_AT_ONCE = 1000  # MLflow's limit


def checkpoint_file(run: Run) -> Path:
    """Among the run's artifacts if they are on this disk, and otherwise in the workspace."""
    workspace, artifacts = Workspace.current(), path_of(run.artifact_uri)
    return (artifacts if artifacts and workspace.database else workspace.checkpoints / run.id) / CHECKPOINT


def discard_checkpoint(run: Run) -> None:
    path = checkpoint_file(run)
    path.unlink(missing_ok=True)
    run.discard(CHECKPOINT)
    if path.parent.name == run.id and path.parent.exists() and not any(path.parent.iterdir()):
        path.parent.rmdir()


def _verified_step(checkpoint: Path) -> int:
    from transformer.training.checkpoint import standing_in

    try:
        return standing_in(checkpoint).step
    except DamagedError as error:
        console.print(f"{error.problem} It is not used.")
        checkpoint.unlink()
        return 0


class TrainingLog(Outbox):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run, self.checkpoint = run, checkpoint_file(run)
        self._travels = self.checkpoint.is_relative_to(Workspace.current().checkpoints)
        self._points: list[Metric] = []

    def fetch_checkpoint(self) -> None:
        """Keep this worker's own checkpoint, or the run's if another worker came further. Drop any that is damaged."""
        own_step, sent_step = _verified_step(self.checkpoint), int(self.run.tags.get(CHECKPOINT_STEP, 0))
        if self._travels and sent_step > own_step and self.run.has(CHECKPOINT):
            self.checkpoint.parent.mkdir(parents=True, exist_ok=True)
            with self.run.downloaded(CHECKPOINT, beside=self.checkpoint.parent) as copy:
                if _verified_step(copy) > own_step:
                    copy.replace(self.checkpoint)
        if sent_step and not self.checkpoint.exists():
            console.print(f"No whole checkpoint is left of step {sent_step:,}, so training starts again.")

    def add(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        self._points += points(metrics, step)
        self.put("metrics", self._send_points)

    def add_checkpoint(self, step: int) -> None:
        def send() -> None:
            if self._travels:
                # Training replaces the file every few seconds, and an upload may read it by name more than once.
                with scratch_folder(self.checkpoint.parent) as folder:
                    self.run.log_file(self.checkpoint.copy_into(folder))
            self.run.tag(CHECKPOINT_STEP, str(step))

        self.put("checkpoint", send)

    def add_weights(self, folder: Path) -> None:
        """Returns once everything has arrived."""
        self.withdraw("checkpoint")  # the weights supersede it
        self.finish_with(lambda: self.run.log_folder(folder, WEIGHTS), PATIENCE_SECONDS)

    def _send_points(self) -> None:
        while batch := self._points[:METRICS_AT_ONCE]:
            connect().log_batch(self.run.id, metrics=batch)
            del self._points[: len(batch)]
