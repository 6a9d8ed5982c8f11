"""A workspace as 0.3.0 wrote it, on the libraries that it pinned. Never make the archive again with later code.

It has a language model with a champion and a challenger, a translator, a run that was cut off, and a schedule.
expected.json holds the commands, and what 0.3.0 printed.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from ...speeches import speeches, write_json
from ..conftest import Shell
from ..flows.test_gate import JUNK

pytestmark = pytest.mark.slow


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / "workspace-0.3.0.tar.xz") as archive:
        archive.extractall(tmp_path / "old")
    return Shell(tmp_path / "old")


@pytest.fixture
def expected(old):
    return json.loads((old.workspace / "expected.json").read_bytes())


def answer(shell, *arguments):
    return json.loads(shell("hustings", *arguments, "--json", check=arguments != ("status",)).stdout)


def test_its_models_give_the_same_scores_and_texts(old, expected):
    assert answer(old, "models") == expected["models"]
    scores = answer(old, "evaluate", "speeches", "speeches.json")
    assert scores.pop("caveat") == expected["evaluated"].pop("caveat")
    assert scores == pytest.approx(expected["evaluated"], rel=1e-5)
    greedy = "The Congress", "--temperature", 0, "--max-tokens", 20
    assert old("hustings", "generate", "speeches", *greedy).stdout == expected["generated"]
    source, translation = expected["translated"]
    old("hustings", "export", "pairs", "exported")
    assert old("hustings", "translate", "./exported", source).stdout == translation

    predict = f"import mlflow; print(*mlflow.pyfunc.load_model('models:/pairs@champion').predict([{source!r}]))"
    assert old("python", "-c", predict, MLFLOW_TRACKING_URI="sqlite:///mlruns/mlflow.db").stdout == translation


def test_nothing_is_trained_or_prepared_again_and_its_schedule_stands(old, expected):
    def prepared():
        return {path: path.stat().st_mtime_ns for path in old.workspace.glob("data/t*/*/*")}

    before = prepared()
    for run in expected["finished"]:
        outcome = answer(old, *run["command"])
        assert not outcome["trained"]
        assert {name: outcome[name] for name in run["outcome"]} == run["outcome"]
    assert prepared() == before
    assert "Resuming at step" in old("hustings", *expected["unfinished"]).stderr

    health = answer(old, "status")
    assert {row["schedule"]: row["when"] for row in health["schedules"]}["schedule-speeches"] == "0 3 1 1 *"
    assert [problem.split(":")[0] for problem in health["problems"]] == ["Down"]


@pytest.mark.parametrize("has_its_text", [True, False])
def test_its_champion_is_gated_by_todays_rules(old, run_flow, monkeypatch, has_its_text):
    monkeypatch.setenv("HUSTINGS_HOME", str(old.workspace))
    if not has_its_text:
        shutil.rmtree(old.workspace / "data")
    records = json.loads((old.workspace / "speeches.json").read_bytes()) + speeches(20, skip=60, length=1000) + JUNK
    outcome = run_flow("speeches", write_json(old.workspace / "speeches.json", records), steps=300)

    assert outcome.promoted
    assert "It beats version 1" in outcome.reason
    assert "on 8 unseen documents" in outcome.reason
    assert "Screening left out 40 documents" in outcome.reason
    assert ("On the 2 that the champion's corpus held" in outcome.reason) == has_its_text
    assert ("gained 20 documents" in outcome.reason) == has_its_text
