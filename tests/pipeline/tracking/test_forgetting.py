"""After `forget`, no file of the workspace has the text. The tests search every byte, and every Parquet file."""

import io
import json

import pandas as pd
import pytest

from hustings.commands import status
from hustings.commands.deleting import forget
from hustings.services.processes import free_port
from tasks.corpus.text_folder import Entry
from tasks.forgetting.quotes import BLANK, Quotes
from tasks.tracking.models.corpora import text_of
from tasks.tracking.registry import Registry
from tasks.tracking.store import require_answer
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ...files import write
from ...pairs import pairs, tsv
from ...speeches import serving, speeches, tarball, write_json
from ..conftest import TINY_FLAGS, TRANSLATING, Shell, artifact, here


def holders(workspace, *phrases):
    def text_in(path):
        return pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes()

    files = (path for path in workspace.home.rglob("*") if path.is_file())
    return sorted(str(path) for path in files if any(phrase.encode() in text_in(path) for phrase in phrases))


def numbers(name):
    return [version.number for version in Registry(here(), name).versions()]


def problems():
    return status._champions(here())["problems"]


@pytest.mark.slow
def test_readers_and_their_descendants_go_and_the_champion_stays_until_it_is_replaced(
    own, run_flow, tmp_path, capsys, monkeypatch
):
    text = speeches(1, offset=9000, skip=150)[0]["transcript"][::-1]
    secret = {"title": "The minutes of the closed hearing", "date": "1950-01-01", "transcript": text}
    unwanted, name, child = write_json(tmp_path / "unwanted.json", [secret]), "reader", "heir"
    with serving(tarball(speeches(60))) as server:
        run_flow(name, server.url, steps=100)
        server.body = tarball([*speeches(70), secret])
        run_flow(name, server.url, steps=5, screen=False)
        assert run_flow(name, server.url, steps=200, screen=False).promoted
        run_flow(child, speeches(60, offset=6000), steps=20, start_from=name)
        assert holders(here(), text[:60])

        forget(name, str(unwanted), dry_run=True)
        plan = capsys.readouterr().out
        assert all(f"\n  {each}\n" in plan for each in (secret["title"], f"{name}/2", f"{name}/3", f"{child}/1"))
        assert f"{name}/1" not in plan
        assert "exported models" in plan
        monkeypatch.setattr("sys.stdin", io.StringIO(""))
        with pytest.raises(UserError, match="Nothing was changed"):
            forget(name, str(unwanted))
        assert numbers(name) == [1, 2, 3]

        monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
        forget(name, str(unwanted))
        assert (numbers(name), numbers(child)) == ([1, 3], [1])
        assert holders(here(), text[:60], "closed hearing") == []
        assert not list(own.raw.glob("*/speeches.tgz"))[1:]
        assert "closed hearing" not in artifact(Registry(here(), name).version(3).run, "report.html")
        assert {each.split()[0] for each in problems() if "forgotten" in each} == {f"{name}/3", f"{child}/1"}
        with pytest.raises(UserError, match="nothing may start from it"):
            run_flow(child, speeches(60, offset=6000), steps=20, start_from=name)

        copies = set(own.raw.iterdir())
        successor = run_flow(name, server.url, steps=100, screen=False, start_from=name)
        assert successor.promoted
        assert "The champion has read text that was forgotten. It beats a unigram model" in successor.reason
        assert Registry(here(), name).version("champion").lineage.parent == f"{name}/1"
        assert numbers(name) == [1, 4]
        assert not run_flow(name, server.url, steps=100, screen=False, start_from=name).trained
        assert set(own.raw.iterdir()) == copies

    assert run_flow(child, speeches(60, offset=6000), steps=20, start_from=name).promoted
    assert numbers(child) == [2]
    assert not [each for each in problems() if "forgotten" in each]
    assert holders(here(), text[:60], "closed hearing") == []


@pytest.mark.slow
def test_a_test_speech_leaves_samples_reports_and_prefects_database_and_the_model_stays(tmp_path):
    shell, source = Shell(tmp_path / "workspace"), write_json(tmp_path / "speeches.json", speeches(60))
    shell("hustings", "ingest-train", "--source", source, "--steps=100", *TINY_FLAGS)
    shell("hustings", "report", "speeches")
    workspace = Workspace(shell.workspace)
    documents = pd.read_parquet(next(workspace.text.glob("*/documents.parquet")))
    text = documents[documents["split"] == "test"].sort_values("id")["text"].iloc[0]
    opening = " ".join(text.split()[:6])
    assert {"prefect.db", "report.html"} <= {
        each.rpartition("/")[2].removesuffix("-wal") for each in holders(workspace, opening)
    }

    shell("hustings", "forget", "speeches", write(tmp_path / "speech.txt", text), "--yes")
    assert holders(workspace, opening) == []
    (version,) = json.loads(shell("hustings", "models", "--json").stdout)
    assert version["aliases"] == ["champion"]
    health = json.loads(shell("hustings", "status", "--json", check=False).stdout)
    assert [problem.split(":")[0] for problem in health["problems"]] == ["Down"]
    assert BLANK in next(workspace.artifacts.rglob("report.html")).read_text(encoding="utf-8")


@pytest.fixture
def behind_a_server(own, shell, tmp_path, monkeypatch):
    """An MLflow server of this test's own, with its files where `holders` looks."""
    port, files = free_port(), own.home / "served"
    options = "--backend-store-uri", f"sqlite:///{tmp_path}/served.db", "--artifacts-destination", files
    command = "mlflow", "server", *options, "--port", port, "--workers", 1
    with shell.background(*command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        require_answer(here(), patience=180)
        yield here()


@pytest.mark.slow
def test_pairs_are_forgotten_on_a_server_and_an_earlier_version_takes_over(behind_a_server, run_flow, tmp_path):
    own = behind_a_server
    private = [("The grey wolf sees Ms Quillfeather.", "Le loup gris voit Mme Quillfeather.")]
    source = write(tmp_path / "pairs.tsv", tsv(pairs(300)))
    run_flow("pairs", source, steps=100, screen=False, **TRANSLATING)
    write(source, tsv(pairs(300) + private))
    run_flow("pairs", source, steps=100, screen=False, **TRANSLATING)
    Registry(own, "pairs").promote(2)
    tested = text_of(Registry(own, "pairs").version(1).run).rows("test")[0]

    forget("pairs", str(write(tmp_path / "unwanted.tsv", tsv(private))), yes=True)
    outcome = run_flow("pairs", source, steps=100, screen=False, **TRANSLATING)
    assert (outcome.trained, outcome.promoted, outcome.version, numbers("pairs")) == (False, True, 1, [1])
    assert holders(own, "Quillfeather") == []

    forget("pairs", str(write(tmp_path / "unwanted.tsv", tsv([(tested["source"], tested["target"])]))), yes=True)
    assert holders(own, tested["source"]) == []
    assert not problems()


def test_only_what_quotes_the_text_is_blanked():
    text, other = (each["transcript"] for each in speeches(2))
    quotes = Quotes([Entry("", (text,), "On the bank")])
    assert quotes.blanked("It gained 2 documents (“On the bank”, “On the bank again”).") == (
        f"It gained 2 documents ({BLANK}, “On the bank again”)."
    )
    sample = " ".join(text.split()[40:46]) + " and then what the model made up"
    assert quotes.blanked({"first": [sample, other], "score": 1.5}) == {"first": [BLANK, other], "score": 1.5}
    table = {"title": "Samples", "rows": [["a", "b"], ["Yes", f"So {text[300:400]}"], ["No", other]]}
    assert quotes.blanked(table)["rows"] == [["a", "b"], [BLANK, BLANK], ["No", other]]


def test_a_model_that_does_not_exist_is_refused(own, tmp_path):
    with pytest.raises(UserError, match="There is no model 'nobody'"):
        forget("nobody", str(write_json(tmp_path / "a.json", speeches(1))), yes=True)
    assert not own.home.exists()
