import json
import os
import re
import socket
from pathlib import Path

import psutil
import pytest
import requests

from tasks.tracking.registry import Registry

from ...speeches import serving, speeches, tarball, write_json
from ..conftest import TINY, TINY_FLAGS, Shell, eventually, free_ports, here, login, mlflow_url


def deployment_run(shell, **parameters):
    flags = [part for name, value in parameters.items() for part in ("-p", f"{name}={json.dumps(value)}")]
    return shell("prefect", "deployment", "run", "ingest-train/default", *flags, "--watch", "--watch-interval", 1)


def processes_within(folder):
    """Found by their working folder, and not the way that `down` finds them."""
    return [each for each in psutil.process_iter(["cwd"]) if Path(each.info["cwd"] or "/").is_relative_to(folder)]


@pytest.mark.slow
def test_the_deployment_runs_on_the_worker(shell, run_flow):
    write_json(shell.workspace / "corpora" / "mine.json", speeches(100))
    deployment_run(shell, source="corpora/mine.json", name="deployed", steps=150, overrides=TINY)
    assert Registry(here(), "deployed").aliases() == {"champion": 1}
    assert "Sample: " in (shell.workspace / ".hustings" / "worker.log").read_text(encoding="utf-8")


def test_the_services_listen_on_loopback_and_prefect_wants_its_secret(shell, api):
    connections = [each for process in processes_within(shell.workspace) for each in process.net_connections()]
    assert {each.laddr.ip for each in connections if each.status == "LISTEN"} == {"127.0.0.1"}

    pools = f"{api['url']}/work_pools/filter"
    assert requests.post(pools).status_code == 401
    answer = requests.post(pools, auth=tuple(api["auth_string"].split(":")), headers={"Origin": "https://example.org"})
    assert {pool["name"] for pool in answer.json()} == {"cpu", "gpu"}
    assert "Access-Control-Allow-Origin" not in answer.headers
    assert os.name == "nt" or (shell.workspace / "prefect.toml").stat().st_mode & 0o077 == 0
    assert "/prefect.toml" in (shell.workspace / ".gitignore").read_text()


def test_the_mlflow_ui_shows_the_workspaces_models(shell, champion):
    answer = requests.get(f"{mlflow_url(shell)}/api/2.0/mlflow/registered-models/get?name=shared", auth=login(shell))
    assert answer.json()["registered_model"]["aliases"] == [{"alias": "champion", "version": "1"}]


@pytest.mark.parametrize("auth", [None, ("hustings", "a guess"), ("admin", "password1234")])
def test_the_mlflow_ui_wants_the_secret(shell, auth):
    api = f"{mlflow_url(shell)}/api/2.0"
    answers = [
        requests.get(mlflow_url(shell), auth=auth),
        requests.get(f"{api}/mlflow/registered-models/search", auth=auth),
        requests.post(f"{api}/mlflow/experiments/create", json={"name": "a stranger's"}, auth=auth),
        requests.put(f"{api}/mlflow-artifacts/artifacts/stranger.txt", data="mine", auth=auth),
    ]
    assert [answer.status_code for answer in answers] == [401] * 4
    assert not list(shell.workspace.rglob("stranger.txt"))


def test_mlflow_refuses_a_foreign_web_page(shell):
    create, foreign = f"{mlflow_url(shell)}/api/2.0/mlflow/experiments/create", {"Origin": "https://example.org"}
    for headers in (foreign, {"Host": "example.org"}):
        assert requests.post(create, json={"name": "a page"}, headers=headers, auth=login(shell)).status_code == 403
    assert "Access-Control-Allow-Origin" not in requests.get(f"{mlflow_url(shell)}/version", headers=foreign).headers


@pytest.mark.slow
def test_a_sources_secrets_reach_its_server_and_no_record(shell, client):
    with serving(tarball(speeches(100))) as server:
        command = ["ingest-train", "--source", f"{server.url}?key=QUERYSECRET", "--name", "private", "--steps", 2]
        result = shell("hustings", *command, *TINY_FLAGS, HUSTINGS_TOKEN_127_0_0_1="TOKENSECRET")
    assert server.paths == ["/speeches.tgz?key=QUERYSECRET"]
    assert server.requests[0]["Authorization"] == "Bearer TOKENSECRET"
    written = [path.read_bytes() for path in shell.workspace.rglob("*") if path.is_file()]
    assert not any(re.search(b"QUERYSECRET|TOKENSECRET", data) for data in [*written, result.stderr.encode()])


@pytest.mark.slow
@pytest.mark.parametrize("where", ["source", "overrides", "password"])
def test_a_secret_given_to_a_deployment_leaves_the_runs_parameters(shell, client, where):
    with serving(tarball(speeches(60))) as server:
        url = server.url.replace("//", "//me:SEC/RET@") if where == "password" else f"{server.url};k=SEC?k=RET"
        given = {"overrides": TINY | {"source": [url]}} if where == "overrides" else {"source": url, "overrides": TINY}
        deployment = client.read_deployment_by_name("ingest-train/default").id
        id = client.create_flow_run_from_deployment(deployment, parameters={"name": "hush", "steps": 2, **given}).id
        eventually(lambda: client.read_flow_run(id).state.is_final())
    run = client.read_flow_run(id)
    assert server.paths == ([] if where == "password" else ["/speeches.tgz;k=SEC?k=RET"])
    assert run.state.is_completed() == (where != "password")
    logs = [log.message for log in client.read_logs() if log.flow_run_id == id]
    names = [path.name for path in shell.workspace.rglob("*")]
    assert not re.search(r"SEC\b|RET\b", str([run.parameters, run.state.message, logs, names]))
    assert not re.search(r"k=SEC|SEC/RET", (shell.workspace / ".hustings" / "worker.log").read_text())


@pytest.mark.slow
def test_the_flow_works_through_an_mlflow_server(run_flow, remote_mlflow):
    assert run_flow("remote", speeches(100)).promoted
    assert not run_flow("remote", speeches(100)).trained


@pytest.mark.slow
def test_up_twice_then_down_leaves_no_process_and_spares_other_workspaces(shell, api, tmp_path):
    second = Shell(tmp_path / "second")
    try:
        addresses = re.findall(r"http://\S+", second("hustings", "up", *free_ports()).stdout)
        started = {each.pid for each in processes_within(second.workspace)}
        assert [requests.get(address, auth=login(second)).status_code for address in addresses] == [200, 200]
        assert re.findall(r"http://\S+", second("hustings", "up").stdout) == addresses
        assert {each.pid for each in processes_within(second.workspace)} == started
    finally:
        second("hustings", "down")
    assert processes_within(second.workspace) == []
    assert not (second.workspace / "prefect.toml").exists()
    assert not (second.home / ".prefect").exists()
    assert requests.get(f"{api['url']}/health").ok


def test_up_refuses_a_busy_port_or_the_users_own_settings_and_leaves_nothing_running(tmp_path):
    shell = Shell(tmp_path / "busy")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in shell.refusal("up", "--prefect-port", taken.getsockname()[1])
    (shell.workspace / "prefect.toml").write_text("# mine\n")
    assert "prefect.toml is your own" in shell.refusal("up")
    shell("hustings", "down")
    assert (shell.workspace / "prefect.toml").read_text() == "# mine\n"
    assert processes_within(shell.workspace) == []
