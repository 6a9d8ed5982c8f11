"""Stored files are cut short, changed or lost."""

import shutil

import pytest

from hustings.commands import registry as registry_commands
from hustings.commands import status
from hustings.services.credentials import read_secret
from tasks import train
from tasks.tracking.models.exporting import export
from tasks.tracking.models.loading import load_model, model_folder
from tasks.tracking.pruning import prunable
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.store import connect
from tasks.workspace.folders import Workspace
from transformer.errors import DamagedError, UserError
from transformer.training import loop

from ...damage import cut_short, deleted, flipped
from ...speeches import speeches, write_json
from ..conftest import Shell, here


@pytest.fixture(scope="module")
def original(run_flow, tmp_path_factory):
    home = tmp_path_factory.mktemp("undamaged") / "home"
    source = write_json(home.parent / "a.json", speeches(100))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUSTINGS_HOME", str(home))
        return home, source, run_flow("frail", source)


@pytest.fixture
def run_again(original, own, run_flow):
    """In a copy of a workspace that has the champion frail/1."""
    home, source, _ = original
    shutil.copytree(home, own.home)
    connect(here())
    return lambda **settings: run_flow("frail", source, **settings)


def file_of(model, name):
    with model_folder(here(), model) as folder:
        return next(folder.rglob(name))


def test_damaged_data_and_scores_are_made_again_without_training(original, own, run_again, capsys):
    patterns = ["raw/*/a.json", "raw/latest/*", "text/*/corpus.json", "tokens/*/train.parquet"]
    files = [next((own.home / "data").glob(each)) for each in patterns] + [next(own.artifacts.rglob("evaluation.json"))]
    before = [file.read_bytes() for file in files]
    for file in files:
        cut_short(file)
    assert files[2].parent not in prunable(own)

    again = run_again()
    assert (again.trained, again.run_id, again.metrics) == (False, original[2].run_id, original[2].metrics)
    assert [file.read_bytes() for file in files] == before
    said = capsys.readouterr().err
    assert all(f"{each} is damaged" in said for each in (files[0].parent, files[2], files[3], "evaluation.json"))


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("weights.safetensors", flipped),
        ("model.json", deleted),
        ("seen.npz", cut_short),
        ("attention.py", cut_short),
        ("served_model.py", cut_short),
        ("MLmodel", cut_short),
        ("MLmodel", deleted),
    ],
)
def test_a_damaged_champion_is_not_exported_and_shows_in_status(run_again, tmp_path, name, harm):
    harm(file_of("frail", name))
    with pytest.raises(DamagedError, match=rf"frail cannot be used: .*{name} is .*Train it again"):
        export(here(), "frail", tmp_path / "exported")
    assert not (tmp_path / "exported").exists()
    (problem,) = status._champions(here())["problems"]
    assert name in problem


def test_a_damaged_champion_is_named_by_commands_and_then_trained_again(own, run_again, capsys):
    cut_short(weights := file_of("frail", "weights.safetensors"))
    assert f"{weights} is damaged" in Shell(own.home).refusal("generate", "frail", "We")

    successor = run_again()
    assert (successor.version, successor.trained, successor.promoted) == (2, True, True)
    assert "The champion frail/1 cannot be used" in successor.reason
    assert "Training it again" in capsys.readouterr().err
    for move in (lambda: registry_commands.rollback("frail"), lambda: registry_commands.promote("frail", 1)):
        with pytest.raises(UserError, match="frail/1 cannot be used"):
            move()
    assert Registry(here(), "frail").aliases() == {"champion": 2}


@pytest.mark.slow
def test_a_challenger_succeeds_a_champion_whose_files_are_gone(run_again):
    assert not run_again(steps=80).promoted
    shutil.rmtree(file_of("frail", "MLmodel").parent)
    again = run_again(steps=80)
    assert (again.version, again.trained, again.promoted) == (2, False, True)
    assert load_model(here(), "frail", "cpu").generate(["We"])[0].startswith("We")


@pytest.mark.slow
def test_a_recipe_that_starts_from_its_damaged_champion_starts_from_the_one_before(run_again):
    assert run_again(start_from="frail").promoted
    cut_short(file_of("frail/2", "weights.safetensors"))
    third = run_again(start_from="frail")
    assert (third.version, third.promoted, Run(here(), third.run_id).lineage.parent) == (3, True, "frail/1")


def test_a_run_says_that_its_checkpoint_was_damaged(own, run_again, monkeypatch, capsys):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(train.Exposure, "save", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run_again(steps=20)
    flipped(next(own.home.rglob("checkpoint.safetensors")))
    assert run_again(steps=20).trained
    said = capsys.readouterr().err
    assert "checkpoint.safetensors is damaged" in said
    assert "Resuming" not in said


def test_a_damaged_database_is_named_and_a_damaged_secret_replaced(own):
    own.database.parent.mkdir(parents=True)
    own.database.write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"mlflow\.db is damaged.*backup"):
        connect(here())
    first = read_secret(Workspace.current())
    (own.services / "secret").write_text(first[:12])
    assert len(read_secret(own)) == len(first)
