"""The MLflow run that the last three stages share."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, ViewType
from mlflow.entities import Run as RunRecord
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from transformer.errors import DamagedError
from transformer.formats.model_folder import verify_model

from ..workspace.folders import Workspace
from .artifacts import WEIGHTS, fetched, remedied_by
from .store import OURS, connect, experiment_id, is_empty, unless_forbidden
from .tags import Lineage, RunState

FINAL_STATUS_SECONDS = 5


@dataclass(frozen=True)
class Run:
    workspace: Workspace
    id: str

    @classmethod
    def start(
        cls, workspace: Workspace, model: str, tags: dict[str, str], name: str | None = None, within: Run | None = None
    ) -> Self:
        client, nesting = connect(workspace), {MLFLOW_PARENT_RUN_ID: within.id} if within else {}
        id = client.create_run(experiment_id(workspace, model), tags=tags | nesting, run_name=name).info.run_id
        client.update_run(id, "SCHEDULED")  # until a flow works on it
        return cls(workspace, id)

    @classmethod
    def tagged(cls, workspace: Workspace, model: str | None, tags: dict[str, str]) -> list[Self]:
        """A model's runs, or anyone's, with these tags, newest first. The values must be hashes or ids."""
        client = connect(workspace)
        ids = [experiment_id(workspace, model)] if model else [e.experiment_id for e in client.search_experiments()]
        query = " and ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items())
        return [cls(workspace, run.info.run_id) for run in client.search_runs(ids, query, order_by=["start_time DESC"])]

    @staticmethod
    def lineages_from(workspace: Workspace, model: str, folder: str) -> list[Lineage]:
        """Those of a model's runs that were made from this folder of data/, newest first."""
        query = f"tags.folders LIKE '%{folder}%'"
        runs = connect(workspace).search_runs([experiment_id(workspace, model)], query, order_by=["start_time DESC"])
        return [Lineage.from_tags(run.data.tags) for run in runs]

    @property
    def client(self) -> MlflowClient:
        return connect(self.workspace)

    @property
    def state(self) -> RunState:
        return RunState.from_tags(self.client.get_run(self.id).data.tags)

    @property
    def lineage(self) -> Lineage:
        return Lineage.from_tags(self.client.get_run(self.id).data.tags)

    @property
    def sweep(self) -> Run | None:
        """The run that this trial is nested in."""
        parent = self.client.get_run(self.id).data.tags.get(MLFLOW_PARENT_RUN_ID)
        return Run(self.workspace, parent) if parent else None

    @property
    def metrics(self) -> dict[str, float]:
        return self.client.get_run(self.id).data.metrics

    @property
    def settings(self) -> dict[str, str]:
        return self.client.get_run(self.id).data.params

    @cached_property
    def artifact_uri(self) -> str:
        return self.client.get_run(self.id).info.artifact_uri

    @property
    def _artifacts(self) -> ArtifactRepository:
        """MLflow's client remembers a run's folder by its id, which a copied workspace shares with the original."""
        return get_artifact_repository(self.artifact_uri)

    def history(self, metric: str) -> dict[int, float]:
        """By step. Of steps that were done again after a stop, the later counts."""
        points = sorted(self.client.get_metric_history(self.id, metric), key=lambda each: (each.step, each.timestamp))
        return {point.step: point.value for point in points}

    def update(self, **state: Any) -> None:
        """Set these fields of its `RunState`, in this order."""
        for name, tag in RunState.tags_for(**state).items():
            self.client.set_tag(self.id, name, tag)

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        """Those that it has stay as they are: MLflow refuses to change one."""
        logged = self.settings
        self.client.log_batch(
            self.id, params=[Param(name, str(each)) for name, each in settings.items() if name not in logged]
        )

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        self.client.log_batch(self.id, metrics=points(metrics))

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

    def has_files(self) -> bool:
        return bool(self._artifacts.list_artifacts())

    def fetched(self, name: str, beside: Path | None = None) -> AbstractContextManager[Path]:
        return fetched(self.workspace, f"{self.artifact_uri}/{name}", beside)

    def read_json(self, name: str) -> Any:
        with remedied_by("Run its recipe again, with --force if it is not the latest."):
            if not self.has(name):
                raise DamagedError(f"{self.artifact_uri}/{name} is missing.")
            with self.fetched(name) as path:
                try:
                    return json.loads(path.read_bytes())
                except ValueError:
                    raise DamagedError(f"{path} is damaged.") from None

    @property
    def weights_uri(self) -> str:
        if model_id := self.state.model_id:
            return f"{self.client.get_logged_model(model_id).artifact_location}/artifacts/{WEIGHTS}"
        return f"{self.artifact_uri}/{WEIGHTS}"  # where a run of 0.3.0 has them

    @contextmanager
    def weights(self) -> Iterator[Path]:
        """The trained model's folder, verified."""
        with remedied_by("Train it again with --force."), fetched(self.workspace, self.weights_uri) as folder:
            verify_model(folder)
            yield folder

    def discard(self, artifact: str) -> None:
        """Delete what is no longer needed, if the user may."""
        if self.has(artifact):
            with unless_forbidden():
                self._artifacts.delete_artifacts(artifact)

    @contextmanager
    def running(self, flow_run_id: str) -> Iterator[None]:
        """Mark it as running, and as failed or killed if the work is."""
        self.client.update_run(self.id, "RUNNING")
        self.update(attended_by=flow_run_id)
        try:
            yield
        except BaseException as error:  # Ctrl-C and Prefect's cancel are not Exceptions
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            # MLflow may be what failed. Its client would retry for minutes, and then hide the first error.
            thread = threading.Thread(target=self._finish_quietly, args=[status], daemon=True)
            thread.start()
            thread.join(FINAL_STATUS_SECONDS)
            raise

    def _finish_quietly(self, status: str) -> None:
        with suppress(Exception):
            self.finish(status)

    def finish(self, status: str = "FINISHED") -> None:
        self.client.set_terminated(self.id, status)

    def mark_killed(self) -> None:
        if self.client.get_run(self.id).info.status == "RUNNING":
            self.finish("KILLED")


def every_run(workspace: Workspace) -> list[RunRecord]:
    """All that Hustings made, oldest first. Those that are marked as deleted still have their files."""
    if is_empty(workspace):
        return []
    client = connect(workspace)
    experiments = [each.experiment_id for each in client.search_experiments(ViewType.ALL, filter_string=OURS)]
    runs = (run for each in experiments for run in client.search_runs([each], "", ViewType.ALL, max_results=50_000))
    return sorted(runs, key=lambda run: run.info.start_time)


def points(metrics: Mapping[str, float | None], step: int = 0) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step) for name, value in metrics.items() if value is not None]
