"""The MLflow run that the last three stages share."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from mlflow.entities import Metric, Param

from .lineage import Lineage
from .store import connect, experiment_id

WEIGHTS = "weights"  # the artifact folder of the trained model
SCORES = "test_scores.json"  # the artifact with each test passage's score
METRICS_SECONDS = 5


@dataclass(frozen=True)
class Run:
    id: str

    @classmethod
    def start(cls, model: str, lineage: Lineage) -> Self:
        return cls(connect().create_run(experiment_id(model), tags=lineage.tags()).info.run_id)

    @classmethod
    def trained(cls, model: str, key: str) -> list[Self]:
        """The runs with this key that got as far as storing weights, newest first."""
        found = connect().search_runs(
            [experiment_id(model)], f"tags.key = '{key}' and tags.trained = 'true'", order_by=["start_time DESC"]
        )
        return [cls(run.info.run_id) for run in found]

    @property
    def tags(self) -> dict[str, str]:
        return connect().get_run(self.id).data.tags

    @property
    def metrics(self) -> dict[str, float]:
        return connect().get_run(self.id).data.metrics

    def tag(self, name: str, value: str) -> None:
        connect().set_tag(self.id, name, value)

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        connect().log_batch(self.id, params=[Param(name, str(value)) for name, value in settings.items()])

    def log_file(self, path: Path) -> None:
        connect().log_artifact(self.id, str(path))

    def log_text(self, text: str, name: str) -> None:
        connect().log_text(self.id, text, name)

    def read_text(self, name: str) -> str:
        with self.downloaded(name) as path:
            return path.read_text(encoding="utf-8")

    def log_weights(self, folder: Path) -> None:
        connect().log_artifacts(self.id, str(folder), WEIGHTS)

    @contextmanager
    def downloaded(self, artifact: str) -> Iterator[Path]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield Path(connect().download_artifacts(self.id, artifact, folder))

    @contextmanager
    def metric_log(self) -> Iterator["MetricLog"]:
        log = MetricLog(self.id)
        try:
            yield log
        finally:
            log.flush()

    @contextmanager
    def failing_with_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # Ctrl-C and Prefect's cancel are not Exceptions
            connect().set_terminated(self.id, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise

    def finish(self) -> None:
        connect().set_terminated(self.id)


class MetricLog:
    """Sends metrics in batches: each call to MLflow costs as much as a small training step."""

    def __init__(self, run_id: str) -> None:
        self._run_id, self._sent = run_id, time.monotonic()
        self._waiting: list[Metric] = []

    def add(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        now = int(time.time() * 1000)
        self._waiting += [Metric(name, value, now, step) for name, value in metrics.items() if value is not None]
        if time.monotonic() - self._sent > METRICS_SECONDS:
            self.flush()

    def flush(self) -> None:
        connect().log_batch(self._run_id, metrics=self._waiting)
        self._waiting, self._sent = [], time.monotonic()
