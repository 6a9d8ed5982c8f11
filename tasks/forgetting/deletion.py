"""Delete a run for good. MLflow by itself only marks one as deleted, and keeps its files."""

import shutil

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from ..tracking.registry import Registry, Version
from ..tracking.runs import Run
from ..tracking.store import unless_forbidden


def delete_run(run: Run, version: Version | None = None) -> None:
    """The files go first. If this is cut off, the run is still there to be found and deleted again."""
    client, experiment = run.client, run.client.get_run(run.id).info.experiment_id
    models = client.search_logged_models([experiment], f"source_run_id = '{run.id}'")
    for uri in (*(model.artifact_location for model in models), run.artifact_uri):
        repository = get_artifact_repository(uri)
        for artifact in repository.list_artifacts():
            repository.delete_artifacts(artifact.path)
    shutil.rmtree(run.workspace.checkpoints / run.id, ignore_errors=True)
    if version:
        Registry(run.workspace, version.name).update(version.number, reason="")  # MLflow would keep it
        client.delete_model_version(version.name, str(version.number))
    for model in models:
        client.delete_logged_model(model.model_id)
    client.delete_run(run.id)


def delete_replaced(registry: Registry) -> None:
    """A champion that read forgotten text was spared only until now. `status` names one that may not be deleted."""
    champion = registry.champion()
    for version in registry.versions():
        if version.state.read_forgotten and not (champion and champion.number == version.number):
            with unless_forbidden():
                delete_run(version.run, version)
