"""The Prefect server's secret, and the prefect.toml that hands it to the `prefect` command."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from tasks.workspace import Workspace
from transformer.errors import require

SECRET_FILE = "secret"
SETTINGS_FILE = "prefect.toml"
SETTINGS_HEADER = "# Written by `hustings up`, and removed by `hustings down`. It holds a secret.\n"


def read_secret(workspace: Workspace) -> str:
    """The workspace's secret, which is made on first use."""
    path = workspace.services / SECRET_FILE
    if not path.exists():
        workspace.make_services_folder()
        with suppress(FileExistsError):
            _write_private(path, f"hustings:{secrets.token_urlsafe(24)}\n")
    return path.read_text(encoding="utf-8").strip()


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
