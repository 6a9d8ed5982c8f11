"""The services of a workspace, started and stopped together."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

from filelock import FileLock

from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from transformer.errors import require

from . import credentials
from .deployments import deploy
from .prefect_client import connect_to_prefect, local_settings
from .processes import LOOPBACK, Service, answers, free_port

NAMES = ("prefect", "mlflow", "worker", "gpu-worker", "supervisor")  # in the order of starting
PREFECT_PORT, MLFLOW_PORT, GPU = "HUSTINGS_PREFECT_PORT", "HUSTINGS_MLFLOW_PORT", "HUSTINGS_GPU_WORKER"
# Job execution would add a dozen processes and 2 GB.
MLFLOW_SETTINGS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}


@dataclass(frozen=True)
class Stack:
    """Every service has these settings in its environment. A port of 0 stands for a server of the user's own."""

    workspace: Workspace
    prefect_port: int
    mlflow_port: int
    has_gpu: bool = False

    @classmethod
    def running(cls, workspace: Workspace) -> Self | None:
        for service in (Service(name, workspace) for name in reversed(NAMES)):
            if port := service.setting(PREFECT_PORT):
                return cls(workspace, int(port), int(service.setting(MLFLOW_PORT) or 0), bool(service.setting(GPU)))
        return None

    def services(self) -> dict[str, Service]:
        workspace, prefect_port, mlflow_port = self.workspace, str(self.prefect_port), str(self.mlflow_port)
        shared = {PREFECT_PORT: prefect_port, MLFLOW_PORT: mlflow_port, GPU: "1" if self.has_gpu else ""}
        shared["HUSTINGS_HOME"] = str(workspace.home)
        if workspace.database:
            shared["MLFLOW_TRACKING_URI"] = workspace.tracking_uri
        if self.prefect_port:
            shared |= {**local_settings(workspace), "PREFECT_API_URL": f"{address(self.prefect_port)}/api"}

        store = ["--backend-store-uri", workspace.tracking_uri, "--artifacts-destination", workspace.artifacts.as_uri()]
        own = {
            "prefect": {"PREFECT_UI_API_URL": "/api"},  # so that the UI works as localhost too
            "mlflow": MLFLOW_SETTINGS | credentials.mlflow_auth_settings(workspace),
        }
        listening = ["--host", LOOPBACK, "--port", mlflow_port, "--workers", "1"]
        commands = {
            "prefect": ["prefect", "server", "start", "--host", LOOPBACK, "--port", prefect_port],
            "mlflow": ["mlflow", "server", "--app-name", "basic-auth", *store, *listening],
            "worker": ["hustings", "worker", "--pool", "cpu"],
            "gpu-worker": ["hustings", "worker", "--pool", "gpu"],
            "supervisor": ["hustings.services.supervisor"],
        }
        is_wanted = {"prefect": self.prefect_port, "mlflow": self.mlflow_port, "gpu-worker": self.has_gpu}
        return {
            name: Service(name, workspace, command, shared | own.get(name, {}))
            for name, command in commands.items()
            if is_wanted.get(name, True)
        }

    def states(self) -> dict[str, str]:
        states = {name: "up" if service.is_running() else "down" for name, service in self.services().items()}
        for name, port, path in (
            ("prefect", self.prefect_port, "/api/health"),
            ("mlflow", self.mlflow_port, "/health"),
        ):
            if port:
                states[name] = address(port) if answers(port, path) else "down"
        return states


def address(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def turn(workspace: Workspace) -> FileLock:
    """Held while services start, so that `up` and the supervisor do not cross."""
    workspace.make_services_folder()
    return FileLock(workspace.services / "starting.lock")


def start(workspace: Workspace, prefect_port: int | None, mlflow_port: int | None) -> dict[str, str]:
    """Start whatever is not running, and say where each is. A server that the user names is used as it is."""
    users_prefect = os.environ.get("PREFECT_API_URL")
    with turn(workspace), ExitStack() as on_failure:
        if not users_prefect:
            credentials.check_settings_file_is_ours(workspace)
        stack = Stack.running(workspace) or _new_stack(workspace, prefect_port, mlflow_port)
        console.print("Starting the services")

        def revive(*names: str) -> None:
            for service in (each for name, each in stack.services().items() if name in names):
                if service.revive():
                    on_failure.callback(service.stop)

        revive("prefect")  # it is slow to start, so it is not waited for until it is needed
        from tasks.tracking.store import connect

        connect(workspace)  # makes the database, or mends one that was moved, before the server opens it
        revive("mlflow")
        connect_to_prefect(workspace)
        deploy(workspace)
        revive("worker", "gpu-worker", "supervisor")
        if stack.mlflow_port:
            stack.services()["mlflow"].wait_until_it_answers(stack.mlflow_port, "/health")
        for name, service in stack.services().items():
            require(service.is_running(), f"The {name} service did not start. See {service.log}.")
        on_failure.pop_all()

    prefect, secret = users_prefect or "", workspace.services / credentials.SECRET_FILE
    if stack.prefect_port:
        credentials.write_settings_file(workspace, f"{address(stack.prefect_port)}/api")
        prefect = address(stack.prefect_port)
    mlflow = address(stack.mlflow_port) if stack.mlflow_port else without_password(workspace.tracking_uri)
    return {
        "Prefect": prefect,
        "MLflow": mlflow,
        **({"Login": f"NAME:PASSWORD is in {secret}"} if stack.prefect_port or stack.mlflow_port else {}),
        "Workers": "cpu, gpu" if stack.has_gpu else "cpu",
        "Logs": str(workspace.services),
    }


def without_password(uri: str) -> str:
    scheme, _, rest = uri.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}" if rest else uri


def _new_stack(workspace: Workspace, prefect_port: int | None, mlflow_port: int | None) -> Stack:
    from tasks.orchestration.pools import has_gpu

    require(not prefect_port or prefect_port != mlflow_port, "Prefect and MLflow need a port each.")
    prefect = 0 if os.environ.get("PREFECT_API_URL") else free_port(prefect_port, 4200)
    return Stack(workspace, prefect, free_port(mlflow_port, 5000) if workspace.database else 0, has_gpu())


def stop(workspace: Workspace) -> bool:
    """Returns whether anything was running. The workers go early, while they can still report to Prefect."""
    were_running = [Service(name, workspace).stop() for name in reversed(NAMES)]
    credentials.remove_settings_file(workspace)
    return any(were_running)
