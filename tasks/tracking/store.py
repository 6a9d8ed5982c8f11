"""The connection to MLflow."""

from functools import cache

import mlflow
import requests
from mlflow import MlflowClient

from transformer.errors import UserError, require

from ..corpus.addresses import is_url
from ..workspace import Workspace


def connect() -> MlflowClient:
    workspace = Workspace.current()
    if workspace.database:
        workspace.database.parent.mkdir(parents=True, exist_ok=True)
    elif is_url(workspace.tracking_uri):
        _require_answer(workspace.tracking_uri)
    # A client of its own is not enough: `models:/` addresses resolve through the global URI.
    mlflow.set_tracking_uri(workspace.tracking_uri)
    return MlflowClient()


@cache
def _require_answer(server: str) -> None:
    """MLflow's client would retry for minutes before it said anything."""
    try:
        requests.get(f"{server.rstrip('/')}/health", timeout=10)
    except requests.exceptions.SSLError:
        pass  # it is there, and MLflow has certificate settings of its own
    except requests.RequestException:
        raise UserError("The MLflow server does not answer. Check MLFLOW_TRACKING_URI.") from None


def is_empty() -> bool:
    """Whether there is no store yet. Commands that only read must not make one."""
    database = Workspace.current().database
    return database is not None and not database.exists()


def experiment_id(model: str) -> str:
    """Each model's runs share an experiment, with its artifacts in the workspace unless a server keeps them."""
    client, workspace, name = connect(), Workspace.current(), f"hustings/{model}"
    server_keeps_files = workspace.tracking_uri.startswith(("http", "databricks"))
    location = None if server_keeps_files else (workspace.artifacts / model).as_uri()
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name, artifact_location=location)
    require(
        experiment.lifecycle_stage == "active",
        f"The MLflow experiment {name} was deleted. Restore it, or train under another --name.",
    )
    require(
        not workspace.database or location == experiment.artifact_location,
        f"This workspace was moved or copied, and MLflow would write to {experiment.artifact_location}. "
        "Train there, or under another --name.",
    )
    return experiment.experiment_id
