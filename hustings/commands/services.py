"""Start and stop the workspace's services."""

from tasks.workspace import Workspace


def up(*, prefect_port: int | None = None, mlflow_port: int | None = None) -> None:
    """Start a Prefect server, a worker and the MLflow UI on this machine, and deploy the flow.

    Args:
        prefect_port: The default is 4200 if it is free.
        mlflow_port: The default is 5000 if it is free.
    """
    from ..services.stack import start

    for name, where in start(Workspace.current(), prefect_port, mlflow_port).items():
        print(f"{name:<8} {where}")
    print("\nRun from the workspace: prefect deployment run ingest-train/default -p recipe=sotu --watch")


def down() -> None:
    """Stop everything that `up` started in this workspace."""
    from ..services.stack import stop

    print("Stopped the services." if stop(Workspace.current()) else "No services were running.")
