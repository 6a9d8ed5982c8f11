"""The gate, through the whole flow."""

import json
from random import Random

import pytest

from benchmarks.gate_drill import spoiling
from hustings.commands.comparing import compare
from tasks.tracking.models.corpora import text_of
from tasks.tracking.registry import Registry
from transformer.errors import UserError

from ...files import write
from ...pairs import pairs, tsv
from ...speeches import speeches, write_json
from ..conftest import TINY_FLAGS, TRANSLATING, artifact, here

JUNK = [{"title": f"<b>Blob {seed}</b>", "transcript": spoiling.blob(Random(seed))} for seed in range(40)]


def compared(capsys, *arguments):
    capsys.readouterr()
    compare(*map(str, arguments), as_json=True)
    return json.loads(capsys.readouterr().out)


@pytest.mark.slow
def test_junk_is_screened_out_and_named_and_a_window_slides(own, run_flow, client, capsys):
    registry = Registry(own, "window")
    run_flow("window", speeches(100))
    only_junk = run_flow("window", speeches(100) + JUNK)
    assert (only_junk.trained, only_junk.version) == (False, 1)
    assert "Screening left out 40 documents (“<b>Blob 0</b>”" in only_junk.verdict

    source = speeches(60, skip=60) + speeches(40, skip=150) + JUNK
    slid = run_flow("window", source, steps=300)
    assert slid.promoted
    assert f"gained 60 documents (“{speeches(1, skip=100)[0]['title']}”" in slid.reason
    assert f"lost 60 documents (“{speeches(1)[0]['title']}”" in slid.reason
    version = registry.version(2)
    assert client.read_flow_run(version.lineage.prefect_flow_run_id).state.message == slid.verdict
    report = artifact(version.run, "report.html")
    assert "&lt;b&gt;Blob 39&lt;/b&gt;" in report
    assert speeches(1, skip=40)[0]["title"] in report

    folders = set(own.text.iterdir())
    assert not run_flow("window", source, steps=300).judged
    assert set(own.text.iterdir()) == folders  # a new champion is no reason to convert again

    result = compared(capsys, "window", "window/1")
    assert (result["models"], result["better"]) == (["window/2", "window/1"], "window/2")
    assert [result["difference"], *result["interval"]] == pytest.approx(
        [version.state.difference, version.state.interval_low, version.state.interval_high], abs=1e-4
    )
    assert result["settings"]["budget.steps"] == ["300", "150"]
    assert [each["count"] for each in result["data"].values()] == [60, 60, 0]
    assert all(len(set(each["outputs"])) == 2 for each in result["samples"])

    unscreened = run_flow("window", source, steps=300, screen=False)
    assert not unscreened.promoted
    assert "gained 40 documents" in unscreened.reason


@pytest.mark.slow
def test_the_users_own_set_is_kept_out_of_training_and_decides(shell, run_flow):
    def run(*flags):
        command = "ingest-train", "--name=own-set", "--source=own-set.json", "--gate-on=mine.json", "--steps=150"
        return json.loads(shell("hustings", *command, *TINY_FLAGS, *flags, "--json").stdout)

    write_json(shell.workspace / "own-set.json", speeches(100))
    mine = write_json(shell.workspace / "mine.json", speeches(12, skip=20))
    missed = run("--set=required_score=1")
    assert not missed["promoted"]
    assert "misses the required score of 1 bits per byte" in missed["reason"]
    assert "on 12 unseen documents" in missed["reason"]
    assert len(text_of(Registry(here(), "own-set").version(1).run).contents.ids) == 88

    again = run_flow("own-set", speeches(100), gate_on=str(mine), required_score=9)
    assert (again.trained, again.promoted, again.version) == (False, True, 1)
    other = run_flow("own-set", speeches(100, offset=6000), steps=400, gate_on=str(mine))
    assert other.promoted
    assert "your own evaluation set" in other.reason


def test_compare_leaves_out_what_either_model_saw(champion, translator, tmp_path, capsys):
    source = write_json(tmp_path / "a.json", speeches(5, skip=100) + speeches(100))
    result = compared(capsys, "shared", "shared/1", source)
    assert (result["texts"], result["left_out"], result["better"], result["settings"]) == (13, 92, None, {})

    compare("toy", "toy", str(write(tmp_path / "a.tsv", tsv(pairs(60, 3000)))))
    printed = capsys.readouterr().out
    assert "chrF on" in printed
    assert "Their corpora have the same pairs." in printed
    with pytest.raises(UserError, match="No text is at hand"):
        compare("toy", "toy", str(write(tmp_path / "a.tsv", tsv(pairs(20)))))
    with pytest.raises(UserError, match="toy is a translator from en to fr, and shared a language model"):
        compare("toy", "shared")


@pytest.mark.slow
def test_a_list_that_is_learnt_whole_can_be_gated_on_other_pairs(own, run_flow, tmp_path):
    source, mine = (
        write(tmp_path / name, tsv(rows)) for name, rows in (("a.tsv", pairs(300)), ("b.tsv", pairs(30, 290)))
    )
    outcome = run_flow("whole", source, validation=0, test=0, gate_on=str(mine), **TRANSLATING)
    assert outcome.promoted
    assert "on 30 unseen pairs" in outcome.reason
