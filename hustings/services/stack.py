"""Start and stop the three services together."""

import os
from contextlib import ExitStack

from tasks.console import console
from tasks.workspace import Workspace
from transformer.errors import require

from . import credentials
from .deployments import create_pools, deploy
from .prefect_client import connect_to_prefect, local_settings
from .processes import LOOPBACK, Service, free_port

SERVICES = ("prefect", "mlflow", "worker")
PORT = "HUSTINGS_PORT"


def start(workspace: Workspace, prefect_port: int | None, mlflow_port: int | None) -> dict[str, str]:
    """Start whatever is not running, and say where each is. A server that the user names is used as it is."""
    prefect, mlflow, worker = services = [Service(name, workspace) for name in SERVICES]
    users_prefect = os.environ.get("PREFECT_API_URL")
    workspace.make_services_folder()
    console.print("Starting the services")

    with ExitStack() as on_failure:
        for service in services:
            if not service.processes():
                on_failure.callback(service.stop)
        # Both servers are slow to start, so neither is waited for until it is needed.
        if workspace.database and not mlflow.processes():
            _start_mlflow(mlflow, free_port(mlflow_port, 5000))
        if not users_prefect:
            credentials.check_settings_file_is_ours(workspace)
            if not prefect.processes():
                _start_prefect(prefect, free_port(prefect_port, 4200))
        prefect_address = users_prefect or _address_once_up(prefect, "/api/health")

        connect_to_prefect()
        create_pools()
        if not worker.processes():
            _start_worker(worker)
        deploy(workspace)
        mlflow_address = _address_once_up(mlflow, "/health") if workspace.database else workspace.tracking_uri
        require(worker.processes(), f"The worker did not start. See {worker.log}.")
        on_failure.pop_all()

    if not users_prefect:
        credentials.write_settings_file(workspace, f"{prefect_address}/api")
        prefect_address += f"  (its password is in {workspace.services / credentials.SECRET_FILE})"
    return {"Prefect": prefect_address, "MLflow": mlflow_address, "Logs": str(workspace.services)}


def stop(workspace: Workspace) -> bool:
    """Returns whether anything was running. The worker goes first, while it can still report to Prefect."""
    were_running = [Service(name, workspace).stop() for name in reversed(SERVICES)]
    credentials.remove_settings_file(workspace)
    return any(were_running)


def _start_prefect(service: Service, port: int) -> None:
    service.start(
        ["prefect", "server", "start", "--host", LOOPBACK, "--port", str(port)],
        {
            **local_settings(service.workspace),
            PORT: str(port),
            "PREFECT_API_URL": f"http://{LOOPBACK}:{port}/api",
            "PREFECT_UI_API_URL": "/api",  # so that the UI works as localhost too
        },
    )


def _start_mlflow(service: Service, port: int) -> None:
    workspace = service.workspace
    workspace.artifacts.mkdir(parents=True, exist_ok=True)
    store = ["--backend-store-uri", workspace.tracking_uri, "--artifacts-destination", workspace.artifacts.as_uri()]
    service.start(
        ["mlflow", "server", *store, "--host", LOOPBACK, "--port", str(port), "--workers", "1"],
        # Job execution would add a dozen processes and 2 GB.
        {PORT: str(port), "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"},
    )


def _start_worker(service: Service) -> None:
    service.start(
        # One run at a time: two would share the cores, and each get half a model from its minutes.
        ["prefect", "worker", "start", "--pool", "cpu", "--type", "process", "--limit", "1"],
        {
            "HUSTINGS_HOME": str(service.workspace.home),
            "MLFLOW_TRACKING_URI": service.workspace.tracking_uri,
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "INFO",
        },
    )


def _address_once_up(service: Service, health_path: str) -> str:
    port = int(service.setting(PORT) or 0)
    service.wait_until_it_answers(port, health_path)
    return f"http://{LOOPBACK}:{port}"
