import json
from datetime import UTC, datetime

import pytest
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import IntervalSchedule

from tasks.orchestration import flow_labels as labels
from tasks.tracking.registry import Registry

from ...speeches import serving, speeches, tarball, write_json
from ..conftest import TINY_FLAGS, Shell, eventually, here

pytestmark = pytest.mark.slow


def status(shell):
    result = shell("hustings", "status", "--json", check=False)
    health = json.loads(result.stdout)
    assert (result.returncode != 0) == bool(health["problems"])
    return health


def test_a_schedule_fires_by_itself_and_trains_only_on_a_change(shell, client):
    def ended():
        runs = [run for run in client.read_flow_runs() if run.labels.get(labels.MODEL) == "nightly"]
        return sorted((run for run in runs if run.state.is_final()), key=lambda run: run.start_time)

    recipe = shell.workspace / "nightly.yaml"
    with serving(tarball(speeches(100))) as server:
        recipe.write_text(f"source: {server.url}\nbudget: {{steps: 150}}\n")
        shell("hustings", "schedule", recipe, "--cron", "* * * * * */5", *TINY_FLAGS)
        recipe.unlink()  # it travels by value
        try:
            eventually(lambda: len(ended()) >= 2)
            assert server.statuses[:2] == [200, 304]
            assert len(Registry(here(), "nightly").versions()) == 1
            assert "nightly/1 (unchanged)" in ended()[1].labels[labels.OUTCOME]

            server.body = tarball(speeches(120))
            second = eventually(
                lambda: [each for each in Registry(here(), "nightly").versions()[1:] if each.state.verdict]
            )
            assert "version 1" in second[0].state.reason

            server.body = tarball(speeches(70))
            eventually(lambda: ended()[-1].state.is_failed())
            assert any("has lost 42% of its text" in problem for problem in status(shell)["problems"])
            assert len(Registry(here(), "nightly").versions()) == 2
        finally:
            shell("hustings", "schedule", "nightly", "--off")


def test_missed_runs_do_not_pile_up_and_a_pool_without_a_worker_is_reported(shell, client):
    def due():
        runs = [run for run in client.read_flow_runs() if run.deployment_id == deployment]
        return [run.state_name for run in runs if run.expected_start_time < datetime.now(UTC)]

    every_second = [DeploymentScheduleCreate(schedule=IntervalSchedule(interval=1))]
    flow = client.read_deployment_by_name("ingest-train/default").flow_id
    deployment = client.create_deployment(flow, "unstaffed", schedules=every_second, work_pool_name="gpu")
    try:
        eventually(lambda: (states := due()).count(labels.MISSED) >= max(3, len(states) - 2))
        assert any("'gpu' has no worker" in problem for problem in status(shell)["problems"])
    finally:
        for run in client.read_flow_runs():
            if run.deployment_id == deployment:
                client.delete_flow_run(run.id)
        client.delete_deployment(deployment)


def test_schedules_survive_down_and_up_in_the_foreground(tmp_path):
    def next_runs():
        return {row["schedule"]: row["next run"] for row in status(shell)["schedules"]}

    shell = Shell(tmp_path / "scheduled")
    assert "hustings up" in shell("hustings", "schedule", "sotu", "--cron", "0 0 29 2 *").stdout
    assert "not a cron expression" in shell.refusal("schedule", "sotu", "--cron", "weekly")
    health = status(shell)
    assert "Down" in health["problems"][0]
    assert [row["next run"] for row in health["schedules"] if row["schedule"] == "weekly"] == ["off"]
    shell("hustings", "schedule", "weekly")

    try:
        with shell.background("hustings", "up", "--foreground") as services:
            eventually(lambda: "Run from the workspace" in services.output())
            assert "-02-2" in next_runs()["schedule-sotu"]
            assert next_runs()["weekly"] != "off"
            shell("hustings", "schedule", "weekly", "--off")
            eventually(lambda: not status(shell)["problems"])
            services.terminate()
            assert services.wait() == 0
        assert "No services were running" in shell("hustings", "down").stdout
    finally:
        shell("hustings", "down")


def test_the_champion_keeps_up_with_a_growing_folder_and_a_spoilt_run_is_refused(shell, run_flow):
    folder, records = shell.workspace / "growing", speeches(180, length=6000)
    for run in range(1, 9):
        for number, record in enumerate(records[: round(150 * 1.02 ** (run - 1))]):
            write_json(folder / f"{number}.json", record)
        assert run_flow("growing", folder, steps=500).version == run
        assert Registry(here(), "growing").aliases()["champion"] >= run - 2

    write_json(folder / "last.json", records[-1])
    assert "does not beat" in run_flow("growing", folder, steps=500, learning_rate=1e-4).reason
