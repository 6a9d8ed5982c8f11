"""The workspace's secret, and the files that hand it to MLflow's server and to the `prefect` command."""

import os
import re
import secrets
from pathlib import Path

from filelock import FileLock

from tasks.workspace.folders import Workspace
from tasks.workspace.outputs import digest
from transformer.errors import require

SECRET_FILE = "secret"
SETTINGS_FILE = "prefect.toml"
SETTINGS_HEADER = "# Written by `hustings up`, and removed by `hustings down`. It holds a secret.\n"


def read_secret(workspace: Workspace) -> str:
    """The workspace's secret, which is made on first use."""
    path = workspace.services / SECRET_FILE
    workspace.make_services_folder()
    with FileLock(workspace.services / "secret.lock"):
        # A file that was cut short would be a weak password, or none.
        if not (path.exists() and re.fullmatch(rb"[^:]+:.{12,}", path.read_bytes().strip())):
            path.unlink(missing_ok=True)
            _write_private(path, f"hustings:{secrets.token_urlsafe(24)}\n")
    return path.read_text(encoding="utf-8").strip()


def mlflow_auth_settings(workspace: Workspace) -> dict[str, str]:
    """The variables that make MLflow's server ask for the secret. It has one user, who may do anything."""
    secret = read_secret(workspace)
    user, _, password = secret.partition(":")
    # MLflow reads the password only into a new database, so each secret has a database of its own.
    database = f"mlflow-users-{digest(secret)[:8]}.db"
    settings = workspace.services / "mlflow-auth.ini"
    lines = [
        "default_permission = NO_PERMISSIONS",
        "auth_cache_ttl_seconds = 600",
        f"database_uri = sqlite:///{database}",
    ]
    if not settings.exists() or database not in settings.read_text(encoding="utf-8", errors="replace"):
        settings.write_text("\n".join(["[mlflow]", *lines, ""]), encoding="utf-8")
    return {
        "MLFLOW_AUTH_CONFIG_PATH": str(settings),
        "MLFLOW_AUTH_ADMIN_USERNAME": user,
        "MLFLOW_AUTH_ADMIN_PASSWORD": password,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": digest(secret, "sessions"),
    }


def write_settings_file(workspace: Workspace, api_url: str) -> None:
    """Let the `prefect` command find the server, when it is run from the workspace."""
    ignore_file = workspace.home / ".gitignore"
    ignored = ignore_file.read_bytes() if ignore_file.exists() else b""
    if f"/{SETTINGS_FILE}".encode() not in ignored.splitlines():
        ignore_file.write_bytes(ignored + f"\n/{SETTINGS_FILE}\n".encode())

    remove_settings_file(workspace)
    secret = read_secret(workspace)
    settings = f'[api]\nurl = "{api_url}"\nauth_string = "{secret}"\n\n[server]\nanalytics_enabled = false\n'
    _write_private(workspace.home / SETTINGS_FILE, SETTINGS_HEADER + settings)


def check_settings_file_is_ours(workspace: Workspace) -> None:
    path = workspace.home / SETTINGS_FILE
    require(
        not path.exists() or _is_ours(path),
        f"{path} is your own, so it cannot point at a new server. Set PREFECT_API_URL, or another HUSTINGS_HOME.",
    )


def remove_settings_file(workspace: Workspace) -> None:
    path = workspace.home / SETTINGS_FILE
    if path.exists() and _is_ours(path):
        path.unlink()


def _is_ours(path: Path) -> bool:
    return path.read_text(encoding="utf-8", errors="replace").startswith(SETTINGS_HEADER)


def _write_private(path: Path, text: str) -> None:
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
