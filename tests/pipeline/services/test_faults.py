"""Things die. Every process that is killed here belongs to the tests' own workspace."""

import json
import signal
from datetime import UTC, datetime, timedelta

import pytest
from prefect import flow
from prefect.runtime import flow_run
from prefect.states import Cancelling, Crashed, Running

from flows.ingest_train import ingest_train
from hustings.services import janitor
from hustings.services.processes import Service
from tasks.orchestration import flow_labels as labels
from tasks.orchestration import flow_run as heartbeats
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.store import connect, experiment_id
from tasks.tracking.training_log import checkpoint_file
from tasks.workspace.folders import Workspace

from ...speeches import speeches, write_json
from ..conftest import TINY, TINY_FLAGS, eventually, here, tags_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(shell, run_flow):
    return str(write_json(shell.workspace / "faults.json", speeches(100)))


def runs_of(model):
    return connect(here()).search_runs([experiment_id(here(), model)])


def once_checkpointed(model):
    eventually(lambda: model in [each.name.removeprefix("hustings/") for each in connect(here()).search_experiments()])
    (run,) = eventually(lambda: [each for each in runs_of(model) if "checkpoint_step" in each.data.tags])
    assert "trained" not in run.data.tags, "The run was too short to be interrupted."
    return Run(here(), run.info.run_id)


def kill(service):
    for process in Service(service, Workspace.current()).processes():
        process.kill()


def deployed(client, name, deployment="ingest-train/default", **parameters):
    parameters = {"name": name, "overrides": TINY, **parameters} if deployment.startswith("ingest") else parameters
    return client.create_flow_run_from_deployment(client.read_deployment_by_name(deployment).id, parameters=parameters)


def namesakes(client, first):
    return sorted((run for run in client.read_flow_runs() if run.name == first.name), key=lambda run: run.created)


def test_a_run_killed_twice_ends_with_the_weights_of_an_unbroken_one(shell, source):
    def command(name):
        return "ingest-train", "--source", source, "--name", name, "--steps", 5000, "--set=dropout=0.2", *TINY_FLAGS

    with shell.background("hustings", *command("broken")) as process:
        run = once_checkpointed("broken")
        process.kill()
    eventually(lambda: runs_of("broken")[0].info.status == "KILLED")

    with shell.background("hustings", *command("broken")) as process:
        eventually(lambda: "Resuming at step" in process.output())
        process.send_signal(signal.SIGINT)
        assert process.wait() != 0
        assert "Traceback" not in process.output()
    assert runs_of("broken")[0].info.status == "KILLED"
    assert checkpoint_file(run).exists()

    resumed, unbroken = (json.loads(shell("hustings", *command(name), "--json").stdout) for name in ("broken", "whole"))
    assert [resumed["run_id"]] == [run.id] == [each.info.run_id for each in runs_of("broken")]
    with run.weights() as ours, Run(here(), unbroken["run_id"]).weights() as theirs:
        assert (ours / "weights.safetensors").read_bytes() == (theirs / "weights.safetensors").read_bytes()
    assert not checkpoint_file(run).exists()


def test_a_dead_workers_run_is_marked_and_taken_up_again(client, source):
    first = deployed(client, "orphan", source=source, minutes=0.2)
    run = once_checkpointed("orphan")
    kill("worker")

    eventually(lambda: namesakes(client, first)[-1].state.is_completed())
    dead, _ = namesakes(client, first)
    assert (dead.state_name, dead.labels[labels.RECOVERY]) == ("Crashed", labels.RETRIED)
    assert Registry(here(), "orphan").version("champion").run.id == run.id


def test_a_cancelled_run_stops_keeps_its_checkpoint_and_is_not_taken_up(client, source):
    first = deployed(client, "cancelled", source=source, minutes=10, overrides=TINY | {"compile": False})
    run = once_checkpointed("cancelled")
    client.set_flow_run_state(first.id, Cancelling())

    eventually(lambda: client.read_flow_run(first.id).state.is_cancelled())
    eventually(lambda: runs_of("cancelled")[0].info.status == "KILLED")
    after = deployed(client, "after", source=source, steps=2)
    eventually(lambda: client.read_flow_run(after.id).state.is_completed())  # so its slot is free
    assert checkpoint_file(run).exists()
    assert len(namesakes(client, first)) == 1


def test_a_run_that_gets_no_further_is_taken_up_three_times(client):
    first = deployed(client, "", "train-evaluate/gpu", job="plan", run_id="0", settings={}, folders=[])
    for attempt in range(4):
        latest = namesakes(client, first)[attempt]
        client.set_flow_run_state(latest.id, Crashed(), force=True)
        recovery = eventually(lambda id=latest.id: client.read_flow_run(id).labels.get(labels.RECOVERY))
    assert "3 times" in recovery
    assert len(namesakes(client, first)) == 4


def test_training_outlives_both_servers_and_loses_no_metric(shell, source, remote_mlflow):
    command = "ingest-train", "--source", source, "--name", "survivor", "--steps", 5000, *TINY_FLAGS
    with shell.background("hustings", *command, **remote_mlflow) as process:
        run = once_checkpointed("survivor")
        kill("mlflow")
        kill("prefect")
        assert process.wait() == 0
    assert len(run.history("validation_loss")) == 10
    assert Registry(here(), "survivor").aliases() == {"champion": 1}


def test_of_two_runs_at_once_the_better_is_champion(shell, source):
    command = "hustings", "ingest-train", "--source", source, "--name", "race", *TINY_FLAGS, "--steps"
    with shell.background(*command, 400) as better, shell.background(*command, 100) as worse:
        assert (better.wait(), worse.wait()) == (0, 0)
    assert json.loads(tags_of("race", "champion")["recipe"])["budget"]["steps"] == 400
    earlier, later = sorted(runs_of("race"), key=lambda run: run.info.start_time)
    assert earlier.info.end_time <= later.info.start_time


def test_a_run_elsewhere_is_dead_only_once_it_falls_silent(client, monkeypatch, tmp_path):
    run = client.create_flow_run(ingest_train, state=Running())
    elsewhere = janitor.Janitor(Workspace(tmp_path))
    elsewhere.mark_dead_runs()
    assert client.read_flow_run(run.id).state.is_running()
    monkeypatch.setattr(janitor, "SILENCE", timedelta(seconds=1))
    eventually(lambda: elsewhere.mark_dead_runs() or client.read_flow_run(run.id).state.is_crashed())


def test_heartbeats_over_plain_http_keep_a_quiet_run_alive(client, monkeypatch, tmp_path):
    @flow(name="ingest-train")
    def quiet():
        with heartbeats.working_on(here(), "quiet"):
            eventually(lambda: elsewhere.mark_dead_runs() or datetime.now(UTC) - began > 2 * janitor.SILENCE)
            return client.read_flow_run(flow_run.id)

    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.2)
    monkeypatch.setattr(janitor, "SILENCE", timedelta(seconds=4))
    elsewhere, began = janitor.Janitor(Workspace(tmp_path)), datetime.now(UTC)
    run = quiet()
    assert run.state.is_running()
    assert datetime.fromisoformat(run.labels[labels.HEARTBEAT]) > began
