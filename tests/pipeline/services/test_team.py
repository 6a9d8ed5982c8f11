"""The set-up of docs/team.md, for real: PostgreSQL, two servers with passwords, and workers that share no disk."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest
import requests
import torch

from hustings.services.processes import answers, free_port

from ...proxy import without_websockets
from ...speeches import speeches, write_json
from ..conftest import TINY, TINY_FLAGS, Shell, eventually

pytestmark = pytest.mark.slow
PASSWORD = "a-password-for-the-test"


@pytest.fixture(scope="module")
def postgres():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb:
        pytest.skip("needs PostgreSQL's server programs")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # PostgreSQL refuses root

    def run(program, *arguments):
        subprocess.run([Path(initdb).with_name(program), *arguments], user=user, cwd=folder, check=True)

    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run("initdb", "--no-sync", "--auth=trust", "--username=team", "data")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            for database in ("prefect", "mlflow"):
                run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "team", database)
            yield f"team@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    """What each member sets."""
    host, prefect, mlflow = Shell(tmp_path_factory.mktemp("host") / "servers"), free_port(), free_port()
    users = tmp_path_factory.mktemp("users") / "users.ini"
    users.write_text(
        "[mlflow]\nadmin_username = admin\ndefault_permission = READ\n"
        "database_uri = sqlite:///users.db\nauth_cache_ttl_seconds = 60\n"
    )
    with ExitStack() as servers:
        servers.enter_context(
            host.background(
                *("prefect", "server", "start", "--port", prefect),
                PREFECT_API_DATABASE_CONNECTION_URL=f"postgresql+asyncpg://{postgres}/prefect",
                PREFECT_SERVER_API_AUTH_STRING=f"team:{PASSWORD}",
                PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS="null-origin.invalid",
                PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE="prefect.server.concurrency.lease_storage.filesystem",
                PREFECT_SERVER_ANALYTICS_ENABLED="false",
            )
        )
        servers.enter_context(
            host.background(
                *("mlflow", "server", "--app-name", "basic-auth", "--port", mlflow, "--workers", 1),
                *(
                    "--backend-store-uri",
                    f"postgresql+psycopg2://{postgres}/mlflow",
                    "--artifacts-destination",
                    "files",
                ),
                MLFLOW_AUTH_ADMIN_PASSWORD=PASSWORD,
                MLFLOW_AUTH_CONFIG_PATH=str(users),
                MLFLOW_FLASK_SERVER_SECRET_KEY="a-key-for-the-test",
                MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
            )
        )
        eventually(lambda: answers(prefect, "/api/health") and answers(mlflow, "/health"))
        yield {
            "PREFECT_API_URL": f"http://127.0.0.1:{prefect}/api",
            "PREFECT_API_AUTH_STRING": f"team:{PASSWORD}",
            "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{mlflow}",
            "MLFLOW_TRACKING_USERNAME": "admin",
            "MLFLOW_TRACKING_PASSWORD": PASSWORD,
        }


def test_both_servers_want_their_password(team):
    assert requests.post(f"{team['PREFECT_API_URL']}/work_pools/filter").status_code == 401
    assert requests.get(f"{team['MLFLOW_TRACKING_URI']}/api/2.0/mlflow/registered-models/search").status_code == 401


def test_two_workers_with_separate_workspaces_complete_the_gpu_deployment(team, tmp_path):
    def deployment_run(**changes):
        parameters = {"source": "speeches.json", "name": "ours", "steps": 150, "overrides": TINY | changes}
        flags = ["--params", json.dumps(parameters), "--watch", "--watch-interval", 1]
        return laptop.background("prefect", "deployment", "run", "ingest-train/gpu", *flags, **team)

    cpu, gpu, laptop = (Shell(tmp_path / name / "workspace") for name in ("cpu", "gpu", "laptop"))
    write_json(cpu.workspace / "speeches.json", speeches(100))
    if not torch.cuda.is_available():
        assert "no GPU" in gpu.refusal("worker", "--pool", "gpu", **team)

    with cpu.background("hustings", "worker", "--pool", "cpu", **team) as first, ExitStack() as later:
        eventually(lambda: "started!" in first.output())
        with deployment_run() as watcher:
            eventually(lambda: "The pool 'gpu' has no worker" in first.output())
            second = later.enter_context(
                gpu.background("hustings", "worker", "--pool", "gpu", "--device", "cpu", **team)
            )
            assert watcher.wait() == 0
        assert "Training a" in second.output()
        assert "Training a" not in first.output()
        assert laptop("hustings", "generate", "ours", "We", **team).stdout.startswith("We")

        with deployment_run(learning_rate=1e30) as watcher:
            assert watcher.wait() != 0
        result = laptop("hustings", "status", check=False, **team)
        assert result.returncode == 1
        assert "not finite" in result.stdout.splitlines()[-1]
        assert "ours/1 (champion)" in result.stdout

    assert not (gpu.workspace / "data" / "raw").exists()
    assert not any((shell.workspace / "mlruns").exists() for shell in (cpu, gpu, laptop))


def test_a_member_who_may_edit_but_not_delete_trains_and_promotes(team, tmp_path):
    def admin(path, **body):
        answer = requests.post(f"{team['MLFLOW_TRACKING_URI']}/api/{path}", json=body, auth=("admin", PASSWORD))
        assert answer.ok, answer.text
        return answer.json()

    def train(who, *budget):
        command = "ingest-train", "--source", "speeches.json", "--name", "edited", *TINY_FLAGS, *budget, "--json"
        return json.loads(laptop("hustings", *command, **who).stdout)

    laptop, editor = Shell(tmp_path / "laptop"), team | {"MLFLOW_TRACKING_USERNAME": "editor"}
    write_json(laptop.workspace / "speeches.json", speeches(100))
    train(team, "--steps", 400)
    admin("2.0/mlflow/users/create", username="editor", password=PASSWORD)
    found = admin("2.0/mlflow/experiments/search", filter="name = 'hustings/edited'", max_results=1)["experiments"]
    for kind, id in {"experiment": found[0]["experiment_id"], "registered_model": "edited"}.items():
        admin(
            "3.0/mlflow/users/permissions/grant",
            username="editor",
            resource_type=kind,
            resource_id=id,
            permission="EDIT",
        )

    assert (
        train(editor, "--minutes", 0.15, "--set=learning_rate=1e-6")["promoted"] is False
    )  # long enough to checkpoint
    laptop("hustings", "promote", "edited", 2, **editor)
    versions = json.loads(laptop("hustings", "models", "--json", **editor).stdout)
    assert [each["aliases"] for each in versions if each["name"] == "edited"] == [[], ["champion"]]


def test_a_worker_behind_a_proxy_without_websockets_completes_a_run(team, tmp_path):
    worker = Shell(tmp_path / "workspace")
    write_json(worker.workspace / "speeches.json", speeches(100))
    parameters = json.dumps({"source": "speeches.json", "name": "proxied", "steps": 150, "overrides": TINY})
    with without_websockets(urlsplit(team["PREFECT_API_URL"]).port) as port:
        proxied = team | {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
        with worker.background("hustings", "worker", "--pool", "cpu", **proxied) as process:
            eventually(lambda: "started!" in process.output() or process.poll() is not None)
            assert process.poll() is None
            watch = "--watch", "--watch-interval", 1
            worker(
                "prefect",
                "deployment",
                "run",
                "ingest-train/default",
                "--params",
                parameters,
                *watch,
                limit=240,
                **team,
            )
            assert "proxied/1 is the champion" in process.output()
