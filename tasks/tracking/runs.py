"""The MLflow run that the last three stages share."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from mlflow.entities import Metric, Param
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from transformer.errors import DamagedError
from transformer.formats.model_folder import verify_model

from .artifact_names import WEIGHTS
from .store import connect, experiment_id, unless_forbidden

ATTENDANT = "attended_by"  # the tag of the Prefect flow run that last worked on a run
LAST_WORD_SECONDS = 5


@dataclass(frozen=True)
class Run:
    id: str

    @classmethod
    def start(cls, model: str, tags: dict[str, str], name: str | None = None, within: Run | None = None) -> Self:
        nesting = {MLFLOW_PARENT_RUN_ID: within.id} if within else {}
        run = cls(connect().create_run(experiment_id(model), tags=tags | nesting, run_name=name).info.run_id)
        connect().update_run(run.id, "SCHEDULED")  # until a flow attends to it
        return run

    @classmethod
    def tagged(cls, model: str | None, tags: dict[str, str]) -> list[Self]:
        """A model's runs, or anyone's, with these tags, newest first. The values must be hashes or ids."""
        experiments = (
            [experiment_id(model)] if model else [each.experiment_id for each in connect().search_experiments()]
        )
        query = " and ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items())
        return [cls(run.info.run_id) for run in connect().search_runs(experiments, query, order_by=["start_time DESC"])]

    @property
    def tags(self) -> dict[str, str]:
        return connect().get_run(self.id).data.tags

    @property
    def metrics(self) -> dict[str, float]:
        return connect().get_run(self.id).data.metrics

    @property
    def settings(self) -> dict[str, str]:
        return connect().get_run(self.id).data.params

    @property
    def artifact_uri(self) -> str:
        return connect().get_run(self.id).info.artifact_uri

    @property
    def _artifacts(self) -> ArtifactRepository:
        """MLflow's client remembers a run's folder by its id, which a copied workspace shares with the original."""
        return get_artifact_repository(self.artifact_uri)

    def history(self, metric: str) -> dict[int, float]:
        """By step. Of steps that were done again after a stop, the later counts."""
        points = sorted(connect().get_metric_history(self.id, metric), key=lambda each: (each.step, each.timestamp))
        return {point.step: point.value for point in points}

    def tag(self, name: str, value: str) -> None:
        connect().set_tag(self.id, name, value)

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        """Those that it has stay as they are: MLflow refuses to change one."""
        logged = self.settings
        connect().log_batch(
            self.id, params=[Param(name, str(each)) for name, each in settings.items() if name not in logged]
        )

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        connect().log_batch(self.id, metrics=points(metrics))

    def log_file(self, path: Path) -> None:
        self._artifacts.log_artifact(str(path))

    def log_folder(self, folder: Path, name: str) -> None:
        """This is not atomic, so a tag must say when it is whole."""
        self._artifacts.log_artifacts(str(folder), name)

    def log_text(self, text: str, name: str) -> None:
        with TemporaryDirectory() as folder:
            Path(folder, name).write_text(text, encoding="utf-8")
            self.log_file(Path(folder, name))

    def has(self, name: str) -> bool:
        return any(artifact.path == name for artifact in self._artifacts.list_artifacts())

    def read_text(self, name: str) -> str:
        with self.downloaded(name) as path:
            return path.read_text(encoding="utf-8")

    def read_json(self, name: str) -> Any:
        file, remedy = f"{self.artifact_uri}/{name}", "Run its recipe again, with --force if it is not the latest."
        if not self.has(name):
            raise DamagedError(f"{file} is missing.", remedy)
        with self.downloaded(name) as path:
            try:
                return json.loads(path.read_bytes())
            except ValueError:
                raise DamagedError(f"{file} is damaged.", remedy) from None

    @contextmanager
    def weights(self) -> Iterator[Path]:
        """The trained model's folder, verified."""
        remedy = "Train it again with --force."
        if not self.has(WEIGHTS):
            raise DamagedError(f"{self.artifact_uri}/{WEIGHTS} is missing.", remedy)
        with self.downloaded(WEIGHTS) as folder:
            try:
                verify_model(folder)
            except DamagedError as error:
                raise DamagedError(error.problem.replace(str(folder.parent), self.artifact_uri), remedy) from None
            yield folder

    @contextmanager
    def downloaded(self, artifact: str, beside: Path | None = None) -> Iterator[Path]:
        with TemporaryDirectory(prefix=".partial-", dir=beside, ignore_cleanup_errors=True) as folder:
            yield Path(connect().download_artifacts(self.id, artifact, folder))

    def discard(self, artifact: str) -> None:
        """Delete what is no longer needed, if the user may."""
        if self.has(artifact):
            with unless_forbidden():
                self._artifacts.delete_artifacts(artifact)

    @contextmanager
    def attended(self, flow_run_id: str) -> Iterator[None]:
        """Mark it as running, and as failed or killed if the work is."""
        connect().update_run(self.id, "RUNNING")
        self.tag(ATTENDANT, flow_run_id)
        try:
            yield
        except BaseException as error:  # Ctrl-C and Prefect's cancel are not Exceptions
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            # MLflow may be what failed. Its client would retry for minutes, and then hide the first error.
            last_word = threading.Thread(target=self._finish_quietly, args=[status], daemon=True)
            last_word.start()
            last_word.join(LAST_WORD_SECONDS)
            raise

    def _finish_quietly(self, status: str) -> None:
        with suppress(Exception):
            self.finish(status)

    def finish(self, status: str = "FINISHED") -> None:
        connect().set_terminated(self.id, status)

    def mark_killed(self) -> None:
        if connect().get_run(self.id).info.status == "RUNNING":
            self.finish("KILLED")


def points(metrics: Mapping[str, float | None], step: int = 0) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step) for name, value in metrics.items() if value is not None]
