"""One `hustings up` serves every test here: a real Prefect server, worker and MLflow UI."""

import gzip
import os
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import psutil
import pytest

from hustings.services.processes import Service, end, free_port
from tasks.tracking.registry import Registry
from tasks.tracking.store import connect
from tasks.workspace.folders import Workspace

from ..pairs import pairs
from ..speeches import serving, speeches, write_json

TINY = {"width": 32, "layers": 1, "context": 32, "bigrams": 0, "vocabulary": 400, "batch_size": 16}
TRANSLATING = {"source_language": "en", "target_language": "fr", "layers": 2}
TINY_FLAGS = [f"--set={name}={value}" for name, value in TINY.items()]
HUB_CACHE = os.environ.get("HF_HOME", Path.home() / ".cache" / "huggingface")


def eventually(condition, seconds=180):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return value


@contextmanager
def default_interrupt():
    """Tests that a script started with & ignore Ctrl-C, and their children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def free_ports():
    """The usual ports may be about to be taken by a test on the other worker."""
    return "--prefect-port", free_port(), "--mlflow-port", free_port()


def here():
    """The workspace that the fixtures have put in the environment."""
    return Workspace.current()


def tags_of(model, version):
    return connect(here()).get_model_version(model, Registry(here(), model).version(version).number).tags


def artifact(run, name):
    with run.fetched(name) as path:
        return path.read_text(encoding="utf-8")


def mlflow_url(shell):
    return f"http://127.0.0.1:{Service('mlflow', Workspace(shell.workspace)).setting('HUSTINGS_MLFLOW_PORT')}"


def login(shell):
    return tuple((shell.workspace / ".hustings" / "secret").read_text().strip().split(":"))


@dataclass(frozen=True)
class Shell:
    """Runs commands as a user would, in a workspace, with a home folder of its own."""

    workspace: Path
    programs: Path = Path(sys.executable).parent

    @property
    def home(self):
        return self.workspace.parent / "user"

    def _setting(self, variables):
        self.workspace.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT", "HUSTINGS", "MLFLOW"))}
        own = {"HOME": str(self.home), "MLFLOW_DISABLE_TELEMETRY": "true", "HF_HOME": str(HUB_CACHE)}
        return {"cwd": self.workspace, "env": inherited | own | variables, "encoding": "utf-8"}

    @contextmanager
    def background(self, program, *arguments, **variables):
        """The process, with `output()` giving what it has printed so far. It and its children end with the block."""
        with NamedTemporaryFile() as log:
            command = [self.programs / program, *map(str, arguments)]
            with default_interrupt():
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._setting(variables)
                )
            process.output = lambda: Path(log.name).read_text(encoding="utf-8", errors="replace")
            try:
                yield process
            finally:
                if process.poll() is None:
                    family = [own := psutil.Process(process.pid), *own.children(recursive=True)]
                    end(lambda: family)
                process.wait()
                print(process.output()[-5000:])

    def __call__(self, program, *arguments, check=True, input="", limit=900, **variables):
        command = [self.programs / program, *map(str, arguments)]
        result = subprocess.run(
            command, input=input, capture_output=True, timeout=limit, check=False, **self._setting(variables)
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
        shell("hustings", "up", *free_ports())
        yield shell
    finally:
        shell("hustings", "down")


@pytest.fixture(scope="session")
def api(shell):
    return tomllib.loads((shell.workspace / "prefect.toml").read_text())["api"]


@pytest.fixture(scope="session")
def run_flow(shell, api):
    """Runs the flow in this process, with a tiny model."""
    from prefect.logging.handlers import APILogWorker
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
        APILogWorker.drain_all()  # while the server is still there


@pytest.fixture
def own(run_flow, tmp_path, monkeypatch):
    """An empty workspace, whose flows report to the shared Prefect server."""
    monkeypatch.setenv("HUSTINGS_HOME", str(tmp_path / "own place"))
    return Workspace.current()


@pytest.fixture
def remote_mlflow(shell, run_flow, monkeypatch):
    """Makes this process reach MLflow through its server. Returns the variables that do the same for another."""
    names = ("MLFLOW_TRACKING_URI", "MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD")
    variables = dict(zip(names, [mlflow_url(shell), *login(shell)], strict=True))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return variables


@pytest.fixture
def client(run_flow):
    from prefect import get_client

    with get_client(sync_client=True) as client:
        yield client


@pytest.fixture(scope="session")
def champion(run_flow):
    """A registered model that tests only read."""
    return run_flow("shared", speeches(100))


@pytest.fixture(scope="session")
def translator(run_flow):
    """The multi30k recipe, from six URLs."""
    splits = {"train": pairs(1000), "val": pairs(40, 1000), "test_2016_flickr": pairs(50, 1040)}
    with ExitStack() as servers:
        urls = []
        for split, rows in splits.items():
            for language, lines in zip(("en", "fr"), zip(*rows, strict=True), strict=True):
                server = servers.enter_context(serving(gzip.compress("\n".join(lines).encode())))
                urls.append(server.url.replace("speeches.tgz", f"{split}.{language}.gz"))
        return run_flow("toy", tuple(urls), recipe="multi30k", steps=300, **TRANSLATING)
