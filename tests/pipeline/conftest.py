"""One `hustings up` serves every test here: a real Prefect server, worker and MLflow UI."""

import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..speeches import speeches, write_json

TINY = {"width": 32, "layers": 1, "context": 32, "bigrams": 0, "vocabulary": 400, "batch_size": 16}
TRANSLATING = {"source_language": "en", "target_language": "fr", "baseline": "", "bertscore": False, "layers": 2}
TINY_FLAGS = [f"--set={name}={value}" for name, value in TINY.items()]


@dataclass(frozen=True)
class Shell:
    """Runs commands as a user would, in a workspace, with a home folder of its own."""

    workspace: Path
    programs: Path = Path(sys.executable).parent

    @property
    def home(self):
        return self.workspace.parent / "user"

    def __call__(self, program, *arguments, check=True, input="", **variables):
        self.workspace.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT", "HUSTINGS", "MLFLOW"))}
        result = subprocess.run(
            [self.programs / program, *map(str, arguments)],
            cwd=self.workspace,
            env=inherited | {"HOME": str(self.home), "MLFLOW_DISABLE_TELEMETRY": "true"} | variables,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
            check=False,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def refusal(self, *arguments, **variables):
        """The message of a `hustings` command that must fail cleanly."""
        result = self("hustings", *arguments, check=False, **variables)
        assert result.returncode != 0
        assert result.stdout == ""
        assert "Traceback" not in result.stderr
        return result.stderr


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("services") / "a workspace")
    try:
        shell("hustings", "up")
        yield shell
    finally:
        shell("hustings", "down")


@pytest.fixture(scope="session")
def api(shell):
    return tomllib.loads((shell.workspace / "prefect.toml").read_text())["api"]


@pytest.fixture(scope="session")
def run_flow(shell, api):
    """Runs the flow in this process, with a tiny model."""
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    from flows.ingest_train import ingest_train

    def run(name, source, steps=150, force=False, recipe="speeches", tiny=True, **settings):
        if isinstance(source, list):
            source = write_json(shell.workspace / f"{name}.json", source)
        sources = list(source) if isinstance(source, tuple) else source and str(source)
        return ingest_train(
            recipe, sources, name, steps=steps, force=force, overrides=(TINY if tiny else {}) | settings
        )

    server = {PREFECT_API_URL: api["url"], PREFECT_API_AUTH_STRING: api["auth_string"]}
    with pytest.MonkeyPatch.context() as patch, temporary_settings(server):
        patch.setenv("HUSTINGS_HOME", str(shell.workspace))
        yield run


@pytest.fixture(scope="session")
def champion(run_flow):
    """A registered model that tests only read."""
    return run_flow("shared", speeches(100))
