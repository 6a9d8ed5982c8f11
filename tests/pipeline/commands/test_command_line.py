import json
import socket

import mlflow
import pytest

from ...speeches import speeches, write_json
from ..conftest import TINY_FLAGS, Shell


@pytest.fixture
def elsewhere(tmp_path):
    """A workspace with no services and no models."""
    return Shell(tmp_path / "elsewhere")


@pytest.mark.slow
def test_training_needs_no_server_and_leaves_nothing_outside_the_workspace(elsewhere, tmp_path):
    write_json(elsewhere.workspace / "mine.json", speeches(100))
    command = ["ingest-train", "--source", "mine.json", "--name", "007", "--steps", 150, *TINY_FLAGS, "--json"]
    result = elsewhere("hustings", *command, HUSTINGS_HOME=str(tmp_path / "home"))

    outcome = json.loads(result.stdout)
    assert (outcome["model"], outcome["version"], outcome["trained"], outcome["promoted"]) == ("007", 1, True, True)
    assert outcome["train_seconds"] > 0
    assert "loss" in result.stderr
    assert not any(noise in result.stderr for noise in ("Traceback", "WARNING", "Warning", "INFO", "ERROR"))
    assert {path.name for path in (tmp_path / "home").iterdir()} == {"data", "mlruns", ".hustings"}
    assert [path.name for path in elsewhere.workspace.iterdir()] == ["mine.json"]
    assert not (elsewhere.home / ".prefect").exists()


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["ingest-train", "sotu", "--set", "model.widht=64"], "model.width"),
        (["ingest-train", "sotu", "--minuts", "1"], "--minutes"),
        (["ingest-train", "speches"], "'speeches'"),
        (["ingest-train", "--source", "nowhere.json"], "--source"),
        (["generate", "speeches"], "no model 'speeches'"),
        (["generate", "speeches", "--top-p", "2"], "top_p"),
        (["rollback", "speeches"], "no model 'speeches'"),
    ],
)
def test_a_mistake_gets_a_short_message_before_any_work(elsewhere, arguments, hint):
    message = elsewhere.refusal(*arguments)
    assert hint in message
    assert len(message.splitlines()) <= 2
    assert list(elsewhere.workspace.iterdir()) == []


@pytest.mark.slow
def test_a_failure_inside_the_flow_shows_no_traceback(shell):
    (shell.workspace / "broken.json").write_text("[{")
    assert "broken.json is not valid JSON" in shell.refusal("ingest-train", "--source", "broken.json")


@pytest.mark.parametrize(
    ("variable", "command"), [("MLFLOW_TRACKING_URI", "models"), ("PREFECT_API_URL", "ingest-train")]
)
def test_a_server_that_is_down_is_named(elsewhere, variable, command):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = {variable: f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        assert variable in elsewhere.refusal(command, *["sotu"] * (command != "models"), **address)


def test_help_imports_no_heavy_library(elsewhere):
    result = elsewhere("hustings", "--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "ingest-train" in result.stdout
    assert "cyclopts" in imported
    assert not imported & {"torch", "mlflow", "prefect", "pandas", "numpy"}


def test_convert_prints_documents_and_reports_drops(elsewhere):
    records = [{"transcript": "<p>“Café”</p>日本", "president": "A"}, {"transcript": ""}, {"transcript": "Two"}]
    write_json(elsewhere.workspace / "a.json", records)
    result = elsewhere("hustings", "convert", "a.json", PYTHONIOENCODING="ascii")
    documents = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["speaker"], each["text"]) for each in documents] == [("A", "“Café”\n\n日本"), ("", "Two")]
    assert "no text: a.json, record 2" in result.stderr
    assert elsewhere("hustings", "convert", "a.json", "--text").stdout == "“Café”\n\n日本\n\n\nTwo\n"


@pytest.mark.slow
def test_every_interface_writes_the_same_text(champion, shell, elsewhere):
    options = ["The Congress", "--max-tokens", 30, "--seed", 7]
    model = mlflow.pyfunc.load_model("models:/shared/1")
    (expected,) = model.predict(["The Congress"], params={"max_tokens": 30, "seed": 7})
    assert "".join(model.predict_stream("The Congress", params={"max_tokens": 30, "seed": 7})) == expected
    assert shell("hustings", "generate", "shared", *options).stdout == expected + "\n"

    shell("hustings", "export", "shared@champion", elsewhere.workspace / "exported")
    assert elsewhere("hustings", "generate", "exported", *options).stdout == expected + "\n"
    assert "not empty" in shell.refusal("export", "shared/1", elsewhere.workspace / "exported")


@pytest.mark.slow
def test_evaluate_gives_the_flows_score_on_the_flows_test_split(champion, shell):
    lines = shell("hustings", "convert", "shared.json").stdout.splitlines()
    write_json(shell.workspace / "test.json", [each for each in map(json.loads, lines) if each["split"] == "test"])
    scores = json.loads(shell("hustings", "evaluate", "shared/1", "test.json", "--json").stdout)
    assert {name: scores[name] for name in champion.metrics} == pytest.approx(champion.metrics)


@pytest.mark.slow
def test_promote_and_rollback_move_the_champion(run_flow, shell):
    def aliases():
        rows = json.loads(shell("hustings", "models", "--json").stdout)
        return {row["version"]: row["aliases"] for row in rows if row["name"] == "by-hand"}

    run_flow("by-hand", speeches(100))
    run_flow("by-hand", speeches(100), steps=5)
    shell("hustings", "promote", "by-hand", 2)
    assert aliases() == {1: [], 2: ["champion"]}
    shell("hustings", "rollback", "by-hand")
    assert aliases() == {1: ["champion"], 2: []}
    assert "no version 9" in shell.refusal("promote", "by-hand", 9)
