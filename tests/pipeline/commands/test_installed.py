"""Hustings, and its models, away from the checkout."""

import json
import socket
import subprocess

import psutil
import pytest
import requests
from requests.adapters import HTTPAdapter, Retry

from ...environments import CHECKOUT, environment_without_hustings
from ...speeches import serving
from ..conftest import Shell, tags_of
from ..services.test_services import deployment_run


@pytest.mark.slow
def test_a_model_predicts_and_serves_without_hustings(champion, shell, tmp_path):
    bare = Shell(tmp_path / "bare", environment_without_hustings(tmp_path / "venv"))
    store = {"MLFLOW_TRACKING_URI": f"sqlite:///{shell.workspace / 'mlruns' / 'mlflow.db'}"}
    assert bare("python", "-c", "import transformer", check=False).returncode != 0

    predict = (
        "import mlflow; print(mlflow.pyfunc.load_model('models:/shared@champion').predict(['We'], {'seed': 1})[0])"
    )
    expected = bare("python", "-c", predict, **store).stdout.removesuffix("\n")
    assert expected.startswith("We")

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = ["mlflow", "models", "serve", "-m", "models:/shared@champion", "--env-manager", "local", "-p", str(port)]
    variables = {**store, "PATH": f"{bare.programs}:/usr/bin:/bin", "MLFLOW_DISABLE_TELEMETRY": "true"}
    server = psutil.Popen([bare.programs / "python", "-m", *serve], cwd=bare.workspace, env=variables)
    try:
        session = requests.Session()
        session.mount(
            "http://", HTTPAdapter(max_retries=Retry(connect=120, total=120, backoff_factor=1, backoff_max=1))
        )
        bodies = [
            {"inputs": ["We", "I"], "params": {"seed": 1}},
            {"dataframe_split": {"columns": ["prompt"], "data": [["We"]]}, "params": {"seed": 1}},
            {"inputs": ["We"], "params": {"max_tokens": 10**9, "temperature": 0}},
            {"inputs": ["We"], "params": {"speaker": "Nobody"}},
            {"inputs": [["a", "b"]]},
        ]
        answer, table, *refusals = (session.post(f"http://127.0.0.1:{port}/invocations", json=each) for each in bodies)
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
    assert answer.json()["predictions"][0] == table.json()["predictions"][0] == expected
    for refusal, cause in zip(refusals, ["the limit is 10,000", "Nobody", "list of strings"], strict=True):
        assert refusal.status_code == 400
        assert cause in refusal.json()["message"]


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_trains_from_the_command_line_and_the_deployment(tmp_path, origin):
    installed = Shell(tmp_path / "workspace", environment_without_hustings(tmp_path / "venv"))
    pip = [installed.programs / "python", "-m", "pip", "--quiet"]
    package = f"git+{CHECKOUT.as_uri()}"
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", package], check=True)
    assert str(tmp_path) in installed("python", "-c", "import flows; print(flows.__file__)").stdout

    (installed.workspace / "tasks.py").write_text("raise SystemExit('this file must not hide the package')")
    assert json.loads(installed("hustings", "ingest-train", "sotu", "--steps", 100, "--json").stdout)["promoted"]
    try:
        installed("hustings", "up")
        deployment_run(installed, recipe="sotu", steps=20)
    finally:
        installed("hustings", "down")
    versions = json.loads(installed("hustings", "models", "--json").stdout)
    assert [version["aliases"] for version in versions] == [["champion"], ["challenger"]]
    installed("hustings", "attention", "sotu", "The Congress")
    assert "<svg" in (installed.workspace / "attention.html").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.corpora
def test_the_deployment_learns_the_miller_center_corpus(shell, run_flow, corpora):
    with serving((corpora / "speeches" / "miller_center_speeches.tgz").read_bytes()) as server:
        deployment_run(shell, source=server.url, steps=1500)
    assert float(tags_of("speeches", "champion")["test_bits_per_byte"]) < 1.45
