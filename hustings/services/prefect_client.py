"""Point Prefect at the right server, without touching the user's own profile."""

import os

from tasks.workspace import Workspace
from transformer.errors import UserError

from .credentials import read_secret
from .processes import Service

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
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
    }


def configure_prefect() -> None:
    """Use PREFECT_API_URL, else the server of `hustings up`, else a temporary one.

    Prefect reads its settings when it is imported, so call this first.
    """
    workspace = Workspace.current()
    if not os.environ.get("PREFECT_API_URL"):
        # An empty address also overrules a prefect.toml that a reboot left behind.
        address = Service("prefect", workspace).setting("PREFECT_API_URL") or ""
        os.environ.update(local_settings(workspace), PREFECT_API_URL=address)
    os.environ.update(NO_TELEMETRY)
    # Tasks say what matters themselves. Prefect's log still goes to its UI.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


def connect_to_prefect() -> None:
    configure_prefect()
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if problem := client.api_healthcheck():
            raise UserError(f"Prefect does not answer at {client.api_url} ({problem}). Check PREFECT_API_URL.")
