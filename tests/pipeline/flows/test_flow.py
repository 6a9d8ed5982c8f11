import json
import math

import mlflow
import pandas as pd
import pytest
from prefect import get_client

from tasks.gate import promotion
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.store import connect, experiment_id
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ...speeches import serving, speeches, tarball
from ..conftest import here, tags_of


def text_folder(model, number):
    data_hash = tags_of(model, number)["data_hash"]
    return next(path.parent for path in Workspace.current().text.glob("*/corpus.json") if data_hash in path.read_text())


def test_a_first_model_becomes_champion_with_its_lineage(champion):
    assert (champion.version, champion.trained, champion.promoted) == (1, True, True)
    assert champion.metrics["perplexity"] == pytest.approx(math.exp(champion.metrics["loss"]))
    assert len(champion.samples) == 3

    tags, run = tags_of("shared", "champion"), connect(here()).get_run(champion.run_id)
    assert tags["source"].endswith("shared.json")
    assert json.loads(tags["recipe"])["budget"]["steps"] == 150
    assert "unigram" in tags["reason"]
    assert float(tags["interval_low"]) < float(tags["difference"]) < float(tags["interval_high"]) < 0
    assert all(tags[name] == run.data.tags[name] != "" for name in ("data_hash", "code_version"))
    assert run.info.status == "FINISHED"
    assert run.data.params["model.width"] == "32"
    assert len(connect(here()).get_metric_history(champion.run_id, "validation_loss")) == 10


def test_prefect_shows_the_run_and_its_progress(champion):
    flow_run_id = tags_of("shared", 1)["prefect_flow_run_id"]
    with get_client(sync_client=True) as client:
        assert client.read_flow_run(flow_run_id).state.is_completed()
        bars = [each for each in client.read_artifacts() if str(each.flow_run_id) == flow_run_id]
    (bar,) = [each for each in bars if each.description.startswith("Training")]
    assert (bar.type, bar.data) == ("progress", 100)
    assert "loss" in bar.description
    assert "left" in bar.description


def test_the_stages_leave_files_that_pandas_opens(champion):
    folder = text_folder("shared", 1)
    documents = pd.read_parquet(folder / "documents.parquet")
    assert list(documents.columns) == ["id", "split", "speaker", "date", "year", "title", "text"]
    assert (folder / "corpus.txt").read_text(encoding="utf-8") == "\n\n\n".join(documents["text"]) + "\n"


def test_the_life_of_a_model(run_flow):
    registry = Registry(here(), "life")
    with serving(tarball(speeches(100))) as server:
        first = run_flow("life", server.url)
        unchanged = run_flow("life", server.url)
        assert server.statuses == [200, 304]
        assert (unchanged.trained, unchanged.promoted, unchanged.version) == (False, False, 1)
        assert (unchanged.run_id, unchanged.metrics) == (first.run_id, first.metrics)

        server.body = tarball([record | {"doc_name": "new"} for record in reversed(speeches(100))])
        assert not run_flow("life", server.url).trained
        assert len(registry.versions()) == 1

        good, server.body = server.body, b"<html>Back soon</html>"
        with pytest.raises(UserError, match="web page"):
            run_flow("life", server.url)
        server.body = good
        assert not run_flow("life", server.url).trained

        brief = run_flow("life", server.url, steps=20)
        assert (brief.version, brief.promoted) == (2, False)
        assert registry.aliases() == {"champion": 1, "challenger": 2}

        forced = run_flow("life", server.url, force=True)
        assert (forced.version, forced.promoted, forced.metrics) == (3, False, first.metrics)

        better = run_flow("life", server.url, steps=400)
        assert (better.version, better.promoted) == (4, True)
        assert tags_of("life", 4)["replaced"] == "1"

        assert registry.rollback() == 1
        assert not run_flow("life", server.url, steps=400).promoted  # a finished run is not gated again
        assert registry.aliases()["champion"] == 1


def test_the_gate_leaves_out_what_either_model_saw(run_flow):
    run_flow("grown", speeches(100))
    # A larger test share turns speeches that the champion trained on into test speeches.
    grown = run_flow("grown", speeches(150), test=0.3)
    old, new = (pd.read_parquet(text_folder("grown", number) / "documents.parquet") for number in (1, 2))

    test, seen = set(new["id"][new["split"] == "test"]), set(old["id"][old["split"] != "test"])
    assert test & seen
    assert f"on {len(test - seen)} unseen documents" in grown.reason


@pytest.mark.slow
def test_another_corpus_does_not_take_the_alias(run_flow):
    run_flow("mine", speeches(100))
    other = run_flow("mine", speeches(100, offset=6000), steps=400)
    assert not other.promoted
    assert "--name" in other.reason
    assert "promote" in other.reason
    assert Registry(here(), "mine").aliases() == {"champion": 1, "challenger": 2}


def test_a_first_model_must_beat_unigrams(run_flow):
    assert not run_flow("weak", speeches(100), steps=1).promoted
    assert Registry(here(), "weak").aliases() == {"challenger": 1}


def test_a_loss_that_is_not_finite_registers_nothing(run_flow):
    with pytest.raises(UserError, match="not finite"):
        run_flow("diverged", speeches(100), learning_rate=1e30)
    assert Registry(here(), "diverged").versions() == []
    assert [run.info.status for run in connect(here()).search_runs([experiment_id(here(), "diverged")])] == ["FAILED"]


def test_a_corpus_too_small_to_split_is_refused(run_flow):
    with pytest.raises(UserError, match="too small"):
        run_flow("crumb", [{"transcript": "Hello."}])


@pytest.mark.parametrize(("owner", "step"), [(promotion, "judge_first"), (Run, "finish")])
def test_a_run_cut_off_before_its_verdict_carries_on_with_its_version(run_flow, monkeypatch, owner, step):
    def power_cut(*_):
        raise RuntimeError("power cut")

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, power_cut)
        with pytest.raises(RuntimeError, match="power cut"):
            run_flow(step, speeches(100))
    again = run_flow(step, speeches(100))
    assert (again.trained, again.promoted, again.version) == (False, True, 1)
    assert len(Registry(here(), step).versions()) == 1
    assert connect(here()).get_run(again.run_id).info.status == "FINISHED"


def test_mlflow_predicts_with_the_champion(champion):
    model = mlflow.pyfunc.load_model("models:/shared@champion")
    first, second = model.predict(["My fellow citizens", "The Congress"], params={"max_tokens": 20, "temperature": 0})
    assert first.startswith("My fellow citizens")
    assert second.startswith("The Congress")
    assert 20 <= len(second) - len("The Congress") < 200
