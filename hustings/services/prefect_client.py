"""Point Prefect at the right server, without touching the user's own profile."""

import os
from importlib import import_module
from urllib.parse import urlsplit

from filelock import FileLock

from tasks.workspace.folders import Workspace
from transformer.errors import UserError, require

from .credentials import read_secret, remove_settings_file
from .processes import LOOPBACK, Service, free_port

NO_TELEMETRY = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}


def local_settings(workspace: Workspace) -> dict[str, str]:
    """For a server of the workspace's own, and its clients."""
    secret = read_secret(workspace)
    home = workspace.services / "prefect"
    home.mkdir(exist_ok=True)
    return {
        **NO_TELEMETRY,
        "PREFECT_HOME": str(home),
        "PREFECT_PROFILES_PATH": str(home / "profiles.toml"),
        "PREFECT_PROFILE": "ephemeral",
        # Without a secret, any web page could have a worker run a command.
        "PREFECT_API_AUTH_STRING": secret,
        "PREFECT_SERVER_API_AUTH_STRING": secret,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "null-origin.invalid",
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
    }


def connect_to_prefect(workspace: Workspace, meanwhile_import: str = "prefect", may_start: bool = True) -> bool:
    """Use PREFECT_API_URL, else the server of `hustings up`, else a temporary one. Returns False for the last.

    Prefect reads its settings when it is imported, so call this first.
    """
    is_lasting = True
    os.environ.update(NO_TELEMETRY)
    # Tasks say what matters themselves. Prefect's log still goes to its UI.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if not os.environ.get("PREFECT_API_URL"):
        server = Service("prefect", workspace)
        address = server.setting("PREFECT_API_URL")
        require(address or may_start, "Workers need a Prefect server. Run `hustings up`, or set PREFECT_API_URL.")
        os.environ.update(local_settings(workspace))
        if address:
            os.environ["PREFECT_API_URL"] = address
            server.wait_until_it_answers(urlsplit(address).port or 0, "/api/health")  # it may be restarting
        else:
            is_lasting = False
            if not Service("supervisor", workspace).processes():
                remove_settings_file(workspace)  # in a copied workspace, it names the original's server
            _start_temporary_server(workspace, meanwhile_import)

    from prefect import get_client

    with get_client(sync_client=True) as client:
        if problem := client.api_healthcheck():
            raise UserError(f"Prefect does not answer at {client.api_url} ({problem}). Check PREFECT_API_URL.")
    return is_lasting


def _start_temporary_server(workspace: Workspace, meanwhile_import: str) -> None:
    """Prefect's own temporary server takes no secret, and outlives a killed run."""
    with FileLock(workspace.services / "starting.lock"):  # two must not set up one database at once
        port = free_port()
        server = Service(
            f"temporary-prefect {os.getpid()}", workspace, ["hustings.services.temporary_server", str(port)]
        )
        os.environ["PREFECT_API_URL"] = f"http://{LOOPBACK}:{port}/api"
        lifeline, _open_until_exit = os.pipe()
        server.start(stdin=lifeline)
        import_module(meanwhile_import)
        server.wait_until_it_answers(port, "/api/health")
