"""The connection to MLflow."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

import mlflow
import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from transformer.errors import UserError, require

from ..corpus.sources.addresses import is_url
from ..workspace.folders import SQLITE, Workspace
from ..workspace.outputs import scratch_folder
from .relocation import EXPERIMENT_PREFIX, mend_paths
from .tags import ModelState

OURS = f"name LIKE '{EXPERIMENT_PREFIX}%'"
OPENS_ON_TRAINING = {"mlflow.experimentKind": "custom_model_development"}  # the UI would open on traces

NO_DATABRICKS = (
    "Hustings cannot use Databricks, whose experiments and registry follow other rules. "
    "Set MLFLOW_TRACKING_URI to an MLflow server of your own, or unset it and MLFLOW_REGISTRY_URI."
)

_answered: set[str] = set()


def connect(workspace: Workspace) -> MlflowClient:
    uris = (workspace.tracking_uri, os.environ.get("MLFLOW_REGISTRY_URI", ""))
    require(not any(uri.startswith(("databricks", "uc:")) for uri in uris), NO_DATABRICKS)
    if workspace.database:
        _make_ready(workspace.database, workspace.artifacts)
    require_answer(workspace)
    # A client of its own is not enough: `models:/` addresses resolve through the global URI.
    if mlflow.get_tracking_uri() != workspace.tracking_uri:
        before = os.environ.get("MLFLOW_TRACKING_URI")
        mlflow.set_tracking_uri(workspace.tracking_uri)
        if not before:  # MLflow has just set it, which would tie the process to this workspace
            os.environ.pop("MLFLOW_TRACKING_URI", None)
    return MlflowClient()


@cache
def _make_ready(database: Path, artifacts: Path) -> None:
    database.parent.mkdir(parents=True, exist_ok=True)
    if not database.exists():
        # MLflow makes its tables in many steps, and cannot open a database whose making was cut off.
        with FileLock(database.with_name("creating.lock")), scratch_folder(database.parent) as folder:
            if not database.exists():
                _create(folder / database.name, artifacts)
                (folder / database.name).replace(database)
    try:
        mend_paths(database, artifacts)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            raise
        raise UserError(f"{database} is damaged. Restore it from a backup, or move it away to start anew.") from None


def _create(database: Path, artifacts: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(SQLITE + database.as_posix(), artifacts.as_uri()).engine.dispose()


def require_answer(workspace: Workspace, patience: float = 0) -> None:
    """Of a server, once: MLflow's client would retry for minutes before it said anything. Later that is welcome."""
    server, deadline = workspace.tracking_uri, time.monotonic() + patience
    while is_url(server) and server not in _answered:
        try:
            requests.get(f"{server.rstrip('/')}/health", timeout=10)
        except requests.exceptions.SSLError:
            pass  # it is there, and MLflow has certificate settings of its own
        except requests.RequestException:
            require(time.monotonic() < deadline, "The MLflow server does not answer. Check MLFLOW_TRACKING_URI.")
            time.sleep(1)
            continue
        _answered.add(server)


@contextmanager
def unless_forbidden() -> Iterator[None]:
    """For tidying up. On a shared server, the right to edit does not include the right to delete."""
    try:
        yield
    except (MlflowException, requests.HTTPError) as error:
        status = error.get_http_status_code() if isinstance(error, MlflowException) else error.response.status_code
        if status != HTTPStatus.FORBIDDEN:
            raise


def is_empty(workspace: Workspace) -> bool:
    """Whether there is no store yet. Commands that only read must not make one."""
    return workspace.database is not None and not workspace.database.exists()


def experiment_id(workspace: Workspace, model: str) -> str:
    """Each model's runs share an experiment, with its artifacts in the workspace unless a server keeps them."""
    client, name = connect(workspace), EXPERIMENT_PREFIX + model
    server_keeps_files = workspace.tracking_uri.startswith("http")
    location = None if server_keeps_files else (workspace.artifacts / model).as_uri()
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name, artifact_location=location, tags=OPENS_ON_TRAINING)
    require(
        experiment.lifecycle_stage == "active",
        f"The MLflow experiment {name} was deleted. Restore it, or train under another --name.",
    )
    require(
        not workspace.database or location == experiment.artifact_location,
        f"MLflow keeps the files of {model} in {experiment.artifact_location}, outside this workspace. "
        f"Move them to {workspace.artifacts / model}, or train under another --name.",
    )
    return experiment.experiment_id


def has_experiment(workspace: Workspace, model: str) -> bool:
    return _experiment(workspace, model) is not None


def model_state(workspace: Workspace, model: str) -> ModelState:
    experiment = _experiment(workspace, model)
    return ModelState.from_tags(experiment.tags if experiment else {})


def _experiment(workspace: Workspace, model: str) -> Any:
    return None if is_empty(workspace) else connect(workspace).get_experiment_by_name(EXPERIMENT_PREFIX + model)


def model_states(workspace: Workspace) -> dict[str, ModelState]:
    found = [] if is_empty(workspace) else connect(workspace).search_experiments(filter_string=OURS)
    return {each.name.removeprefix(EXPERIMENT_PREFIX): ModelState.from_tags(each.tags) for each in found}


def update_model_state(workspace: Workspace, model: str, **state: Any) -> None:
    for name, tag in ModelState.tags_for(**state).items():
        connect(workspace).set_experiment_tag(experiment_id(workspace, model), name, tag)
