"""Where a workspace keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Workspace:
    home: Path
    mlflow_uri: str = ""
    """The user's own MLflow store, if any."""

    @classmethod
    def current(cls) -> Self:
        """The one that the environment names. Commands and flows ask once, and hand it to what they call."""
        home = Path(os.environ.get("HUSTINGS_HOME") or ".").expanduser().resolve()
        return cls(home, os.environ.get("MLFLOW_TRACKING_URI", ""))

    @property
    def raw(self) -> Path:
        return self.home / "data" / "raw"

    @property
    def text(self) -> Path:
        return self.home / "data" / "text"

    @property
    def tokens(self) -> Path:
        return self.home / "data" / "tokens"

    @property
    def frames(self) -> Path:
        """Where a DataFrame is a file, for as long as a run reads it."""
        return self.home / "data" / "frames"

    @property
    def baselines(self) -> Path:
        return self.home / "data" / "baselines"

    @property
    def checkpoints(self) -> Path:
        """Where a run whose artifacts are elsewhere writes its checkpoint first."""
        return self.home / "data" / "checkpoints"

    @property
    def services(self) -> Path:
        """Prefect's database, the services' logs and their secret."""
        return self.home / ".hustings"

    @property
    def prefect_database(self) -> Path:
        return self.services / "prefect" / "prefect.db"

    def make_services_folder(self) -> None:
        self.services.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.services / ".gitignore").write_text("*\n", encoding="utf-8")

    @property
    def database(self) -> Path | None:
        """MLflow's SQLite file, unless MLFLOW_TRACKING_URI names a server."""
        uri = self.mlflow_uri
        if not uri:
            return (self.home / "mlruns" / "mlflow.db").resolve()
        return Path(uri.removeprefix(SQLITE)).resolve() if uri.startswith(SQLITE) else None

    @property
    def artifacts(self) -> Path:
        """Where MLflow keeps files when its database is local."""
        return (self.database.parent if self.database else self.home / "mlruns") / "artifacts"

    @property
    def tracking_uri(self) -> str:
        return SQLITE + self.database.as_posix() if self.database else self.mlflow_uri
