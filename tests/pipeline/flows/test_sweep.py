import json

import pytest

import hustings
from flows import trials
from flows.sweep import sweep
from tasks.tracking.artifacts import REPORT
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.store import connect
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ...files import write
from ...pairs import pairs, tsv
from ...speeches import serving, speeches, tarball, write_json
from ..conftest import TINY, TINY_FLAGS, TRANSLATING, artifact, here


@pytest.mark.slow
def test_a_sweep_survives_a_failed_trial_and_a_stop_and_gates_only_the_winner(run_flow, monkeypatch):
    def run():
        grid = {"vocabulary": [311, 333], "learning_rate": [0.02, 1e30, 1e-4]}
        return sweep(grid, source=server.url, name="swept", steps=60, overrides=TINY)

    def stop_at_the_third(*work):
        begun.append(work[-1].id)
        if len(begun) == 3:
            raise KeyboardInterrupt
        train(*work)

    begun, train, tokens_before = [], trials.train, set(Workspace.current().tokens.glob("*"))
    with serving(tarball(speeches(100))) as server:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(trials, "train", stop_at_the_third)
            run()
        outcome = run()
        assert server.statuses == [200, 304]

    runs = [connect(here()).get_run(trial.run_id) for trial in outcome.trials]
    assert [run.info.run_id for run in runs[:3]] == begun
    assert len(connect(here()).get_metric_history(begun[0], "train_seconds")) == 1
    assert {run.data.tags["mlflow.parentRunId"] for run in runs} == {outcome.sweep_run_id}
    assert [run.info.status for run in runs] == ["FINISHED", "FAILED", "FINISHED"] * 2
    assert "not finite" in outcome.trials[1].error
    assert len(set(Workspace.current().tokens.glob("*")) - tokens_before) == 2

    best = min((trial for trial in outcome.trials if trial.metrics), key=lambda trial: trial.metrics["bits_per_byte"])
    assert best.is_winner
    assert [version.run.id for version in Registry(here(), "swept").versions()] == [best.run_id]
    assert ["test_loss" in run.data.metrics for run in runs] == [trial.is_winner for trial in outcome.trials]
    table = hustings.trials("swept")
    assert table.loc[table["bits_per_byte"].idxmin(), ["run_id", "is_winner"]].tolist() == [best.run_id, True]
    report = artifact(Run(here(), outcome.sweep_run_id), REPORT)
    assert all(each in report for each in (">vocabulary</text>", ">learning_rate</text>", "not finite", best.run_id))


def test_one_at_a_time_changes_nothing_else_and_the_best_chrf_wins(run_flow, shell):
    source = write(shell.workspace / "varied.tsv", tsv(pairs(400)))
    settings = {name: value for name, value in TRANSLATING.items() if name != "layers"}
    grid = {"width": [16], "epochs": [0.1], "heads": [5]}
    outcome = sweep(grid, one_at_a_time=True, source=str(source), name="varied", steps=25, overrides=settings)

    base, narrow, brief = (connect(here()).get_run(trial.run_id).data.params for trial in outcome.trials[:3])
    settled = base.keys() - {"package"}  # MLflow adds that to the winner
    assert {name for name in settled if base[name] != narrow[name]} == {"model.width"}
    assert {name for name in settled if base[name] != brief[name]} == {"steps", "expected_tokens"}
    assert "multiple of twice" in outcome.trials[3].error
    assert outcome.winner.run_id == max(outcome.trials[:3], key=lambda trial: trial.metrics["chrf"]).run_id


@pytest.mark.parametrize(("grid", "message"), [({"widht": [1]}, "model.width"), ({"name": ["a"]}, "cannot vary name")])
def test_a_bad_grid_is_refused(run_flow, grid, message):
    with pytest.raises(UserError, match=message):
        sweep(grid, "sotu")


@pytest.mark.slow
def test_the_command_spreads_trials_over_a_pool(shell, client):
    write_json(shell.workspace / "spread.json", speeches(100))
    options = ["--source", "spread.json", "--name", "spread", "--steps", 100, *TINY_FLAGS, "--pool", "cpu"]
    outcome = json.loads(shell("hustings", "sweep", "sotu", "--grid", "seed=1,2", *options, "--json").stdout)
    assert outcome["promoted"]
    on_workers = {run.name for run in client.read_flow_runs() if run.work_pool_name == "cpu"}
    assert {trial["run_id"] for trial in outcome["trials"]} <= on_workers

    again = shell("hustings", "sweep", "sotu", "--grid", "seed=1,2", *options).stdout
    assert all(word in again for word in ("training loss", "validation loss", "seed=2", "winner", "(unchanged)"))
