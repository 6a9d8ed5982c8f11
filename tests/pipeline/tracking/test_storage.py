"""Where a model's files are kept, how they are found, and the tables that Python users get."""

import shutil

import mlflow
import pytest

import hustings
from tasks.tracking.artifacts import path_of
from tasks.tracking.models.loading import registered_files
from tasks.tracking.store import connect
from transformer.errors import UserError

from ...speeches import speeches, write_json
from ..conftest import Shell, here


def test_a_versions_weights_are_stored_once(champion):
    assert len(list((here().artifacts / "shared").rglob("weights.safetensors"))) == 1


@pytest.mark.slow
def test_a_remembered_folder_needs_no_mlflow_and_never_outlasts_a_moved_alias(champion, own, run_flow):
    def folder():
        return registered_files(own, "moving")

    run_flow("moving", speeches(100))
    first = folder()
    check = "import sys, hustings.cli as c; sys.argv[1:] = ['generate', 'moving', 'We']; c.main(); print(*sys.modules)"
    assert "mlflow" not in Shell(own.home)("python", "-c", check).stdout.split()

    client = connect(own)  # as someone would who uses MLflow by itself
    client.create_model_version("moving", shutil.copytree(path_of(first), own.artifacts / "moving" / "2").as_uri())
    assert folder() == first
    client.set_registered_model_alias("moving", "champion", "2")
    assert folder().endswith("/moving/2")


def test_versions_and_a_corpus_are_dataframes(champion, tmp_path):
    row = hustings.versions().set_index(["name", "version"]).loc["shared", 1]
    assert (row.aliases, row.bits_per_byte) == (["champion"], champion.metrics["bits_per_byte"])
    assert row.registered.tzname() == "UTC"

    records = speeches(30)
    documents = hustings.corpus(write_json(tmp_path / "a.json", records + records[:1]))
    assert sorted(documents["title"]) == sorted(record["title"] for record in records)
    with pytest.raises(UserError, match="did not come from a sweep"):
        hustings.trials("shared")


def test_an_empty_workspace_has_an_empty_table(own):
    assert hustings.versions().query("bleu > 0").empty
    assert not own.home.exists()


@pytest.mark.slow
def test_a_trained_run_that_keeps_its_weights_as_0_3_0_did_is_registered(own, run_flow, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("tasks.train.log_model", lambda run, weights, *_: run.log_folder(weights, "weights"))
        outcome = run_flow("earlier", speeches(100))
    assert outcome.promoted
    assert mlflow.pyfunc.load_model("models:/earlier@champion").predict(["We"])[0].startswith("We")
