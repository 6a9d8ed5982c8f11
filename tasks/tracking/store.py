"""The connection to MLflow."""

import mlflow
from mlflow import MlflowClient

from transformer.errors import require

from ..workspace import Workspace


def connect() -> MlflowClient:
    workspace = Workspace.current()
    if workspace.database:
        workspace.database.parent.mkdir(parents=True, exist_ok=True)
    # A client of its own is not enough: `models:/` addresses resolve through the global URI.
    mlflow.set_tracking_uri(workspace.tracking_uri)
    return MlflowClient()


def is_empty() -> bool:
    """Whether there is no store yet. Commands that only read must not make one."""
    database = Workspace.current().database
    return database is not None and not database.exists()


def experiment_id(model: str) -> str:
    """Each model's runs share an experiment, whose artifacts lie beside a local database."""
    client, workspace, name = connect(), Workspace.current(), f"hustings/{model}"
    location = (workspace.artifacts / model).as_uri() if workspace.database else None
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        return client.create_experiment(name, artifact_location=location)
    require(
        experiment.lifecycle_stage == "active",
        f"The MLflow experiment {name} was deleted. Restore it, or train under another --name.",
    )
    require(
        location in (None, experiment.artifact_location),
        f"This workspace was moved or copied, and MLflow would write to {experiment.artifact_location}. "
        "Train there, or under another --name.",
    )
    return experiment.experiment_id
