"""A workspace is moved, copied, filled and pruned."""

import json
import shutil
import sqlite3
from contextlib import closing

import mlflow
import pytest

from tasks import train
from tasks.tracking.models import logged_model
from tasks.tracking.models.loading import load_model
from tasks.tracking.pruning import prunable, remove
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.training_log import checkpoint_file
from transformer.errors import UserError
from transformer.training import loop

from ...files import write
from ...speeches import speeches, write_json
from ..conftest import TINY_FLAGS, Shell, here


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_copy_and_a_move_keep_working_and_never_write_to_the_old_place(own, run_flow, tmp_path, monkeypatch):
    source = write_json(tmp_path / "a.json", speeches(100))
    first = run_flow("nomad", source)
    copy, before = shutil.copytree(own.home, tmp_path / "a 100% copy"), files_in(own.home)
    monkeypatch.setenv("HUSTINGS_HOME", str(copy))
    assert run_flow("nomad", source).run_id == first.run_id
    assert "version 1" in run_flow("nomad", source, steps=5).reason
    assert files_in(own.home) == before

    shutil.rmtree(own.home)
    monkeypatch.setenv("HUSTINGS_HOME", str(copy.rename(tmp_path / "moved")))
    assert load_model(here(), "nomad", "cpu").generate(["We"])[0].startswith("We")
    assert mlflow.pyfunc.load_model("models:/nomad/2").predict(["We"])[0].startswith("We")
    assert not own.home.exists()
    assert not copy.exists()


@pytest.mark.slow
def test_a_copy_of_a_running_workspace_leaves_the_originals_services_alone(shell, champion, client, tmp_path):
    copy = Shell(tmp_path / "copy")
    shutil.copytree(shell.workspace, copy.workspace, ignore=shutil.ignore_patterns("*.db*", "data"))
    with closing(sqlite3.connect(shell.workspace / "mlruns" / "mlflow.db")) as store:
        store.backup(sqlite3.connect(copy.workspace / "mlruns" / "mlflow.db"))
    runs = len(client.read_flow_runs())
    copy("hustings", "ingest-train", "--source", "shared.json", "--name", "shared", "--steps", 2, *TINY_FLAGS)
    assert not (copy.workspace / "prefect.toml").exists()
    assert "No services" in copy("hustings", "down").stdout
    assert (len(client.read_flow_runs()), len(Registry(here(), "shared").versions())) == (runs, 1)
    assert "down" not in json.loads(shell("hustings", "status", "--json", check=False).stdout)["services"].values()


def test_two_versions_in_one_process_each_run_their_own_code(champion, run_flow, tmp_path, monkeypatch):
    edited = shutil.copytree(logged_model.TRANSFORMER, tmp_path / "transformer")
    with (edited / "language_model.py").open("a") as file:
        file.write("\nLanguageModel.__call__ = lambda self, prompts, **options: ['edited'] * len(prompts)\n")
    monkeypatch.setattr(logged_model, "TRANSFORMER", edited)
    run_flow("edited", speeches(100), steps=2)
    models = [mlflow.pyfunc.load_model(f"models:/{name}/1") for name in ("shared", "edited", "shared")]
    assert [model.predict(["We"])[0] == "edited" for model in models] == [False, True, False]


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_run_goes_on_later(run_flow, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(train.Exposure, "save", lambda *_: open("/dev/full", "wb", buffering=0).write(b"x"))  # noqa: PTH123, SIM115
        with pytest.raises(UserError, match=r"disk is full.*prune"):
            run_flow("cramped", speeches(100))
    (failed,) = Run.tagged(here(), "cramped", {})
    assert Registry(here(), "cramped").versions() == []
    assert run_flow("cramped", speeches(100)).run_id == failed.id


@pytest.mark.slow
def test_prune_frees_only_what_nothing_needs(own, run_flow, tmp_path, monkeypatch):
    def folders(run_id):
        return set(Run(here(), run_id).lineage.folders.split())

    def cut_off(count):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
            patch.setattr(train.Exposure, "save", lambda *_: 1 / 0)
            run_flow("tidy", write_json(source, speeches(count)), steps=20)
        return Run.tagged(here(), "tidy", {})[0]

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    source = tmp_path / "a.json"
    champion, old, latest = (
        run_flow("tidy", write_json(source, speeches(count)), steps=steps)
        for count, steps in [(100, 150), (101, 2), (102, 2)]
    )
    deleted, unfinished = cut_off(103), cut_off(104)
    mlflow.delete_run(deleted.id)
    write(own.home / "data", {"raw/mine.txt": "Mine", "text/notes/a.txt": "Mine", "tokens/.partial-0a/x": "Half"})

    freed = prunable(own)
    assert {path.name for path in freed} == {
        *folders(old.run_id),
        *folders(deleted.id),
        ".partial-0a",
        "checkpoint.safetensors",
    }
    assert champion.promoted
    assert not folders(latest.run_id) & {path.name for path in freed}
    assert "would free" in Shell(own.home)("hustings", "prune", "--dry-run").stdout
    assert all(path.exists() for path in freed)
    for path in freed:
        remove(path)
    assert prunable(own) == []
    assert checkpoint_file(unfinished).exists()
    assert load_model(here(), "tidy/2", "cpu").network.size()
    assert run_flow("tidy", source, steps=20).run_id == unfinished.id
