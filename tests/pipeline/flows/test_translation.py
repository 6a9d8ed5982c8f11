import json
import random

import mlflow
import pytest

from tasks.corpus.sources.packaged import PACKAGED
from tasks.tracking.models.loading import load_model
from tasks.tracking.registry import Registry
from transformer.errors import UserError

from ...files import write
from ...pairs import pairs, tsv
from ...speeches import speeches
from ..conftest import TRANSLATING, here

UNSEEN = pairs(20, skip=3000)


def test_a_translator_is_trained_scored_and_crowned(translator):
    assert translator.promoted
    assert "handing back the source" in translator.reason
    assert "chrF on 50 unseen pairs" in translator.reason
    assert translator.metrics["bleu"] > 90
    assert {"chrf", "meteor", "token_accuracy", "loss"} <= translator.metrics.keys()
    assert translator.scorecard["signatures"].keys() == {"bleu", "chrf", "meteor"}
    assert len(translator.samples) == 10


@pytest.mark.slow
def test_every_interface_gives_the_same_translations(translator, shell):
    lines = [source for source, _ in UNSEEN] + ["", "   ", "Café\u2028日本"]
    expected = mlflow.pyfunc.load_model("models:/toy@champion").predict(lines, params={"beam": 2})
    assert sum(ours == theirs for ours, (_, theirs) in zip(expected, UNSEEN, strict=False)) >= 15
    assert [bool(line) for line in expected[-3:]] == [False, False, True]
    assert (
        shell("hustings", "translate", "toy", "--beam", 2, input="\r\n".join(lines)).stdout.split("\n")[:-1] == expected
    )
    best, _ = shell("hustings", "translate", "toy/1", lines[0], "--n-best", 2, "--beam", 2).stdout.split("\t")
    assert best == expected[0]
    assert "hustings translate" in shell.refusal("generate", "toy")


def test_evaluate_gives_the_flows_scores_on_the_flows_test_split(translator, shell):
    write(shell.workspace / "test.tsv", tsv(row[::-1] for row in pairs(50, 1040)))
    flags = ["--json"]
    scores = json.loads(shell("hustings", "evaluate", "toy", "test.tsv", *flags).stdout)
    assert {name: scores[name] for name in translator.metrics} == pytest.approx(translator.metrics, abs=1e-4)


@pytest.mark.slow
def test_chrf_decides_and_another_direction_or_task_never_takes_the_alias(run_flow, shell):
    source = write(shell.workspace / "duel.tsv", tsv(pairs(600)))
    run_flow("duel", source, steps=25, **TRANSLATING)
    assert run_flow("duel", source, steps=200, **TRANSLATING).promoted
    assert "does not beat version 2" in run_flow("duel", source, steps=20, **TRANSLATING).reason
    assert "from fr to en" in run_flow("duel", source, steps=5, reverse=True, **TRANSLATING).reason
    assert "It is a language model" in run_flow("duel", speeches(100), steps=5).reason
    assert Registry(here(), "duel").aliases()["champion"] == 2
    with pytest.raises(UserError, match="duel/2 is a translator"):
        run_flow("child", speeches(100), start_from="duel")


def test_a_few_phrases_are_refused_with_the_way_to_learn_them_whole(run_flow, shell):
    with pytest.raises(UserError, match="validation=0"):
        run_flow("few", write(shell.workspace / "few.tsv", tsv(pairs(5))), **TRANSLATING)


@pytest.mark.slow
def test_phrases_are_learnt_by_heart_and_so_is_one_more(shell):
    outcome = json.loads(shell("hustings", "ingest-train", "phrases-ja", "--json").stdout)
    assert "Nothing was held out" in outcome["caveat"]
    assert "none is held out" in outcome["reason"]
    phrases = PACKAGED["package:phrases-ja"][1]()
    japanese, english = zip(*(line.split("\t") for line in phrases.splitlines()[1:]), strict=True)
    for typed in (japanese, [each.removesuffix("。") for each in japanese]):
        ours = shell("hustings", "translate", "phrases-ja", input="\n".join(typed)).stdout.splitlines()
        assert sum(a == b for a, b in zip(ours, english, strict=True)) >= 98

    write(shell.workspace / "more.tsv", phrases + "猫が好きです。\tI like cats.\n")
    shell("hustings", "ingest-train", "phrases-ja", "--source", "more.tsv")
    assert shell("hustings", "translate", "phrases-ja", "猫が好きです").stdout == "I like cats.\n"


@pytest.mark.slow
def test_the_copy_recipe_copies_unseen_sequences(run_flow):
    assert run_flow("copy", None, recipe="copy", steps=2000, tiny=False).promoted
    choose = random.Random(1)
    sequences = [" ".join(map(str, choose.choices(range(100), k=choose.randint(3, 12)))) for _ in range(500)]
    copies = load_model(here(), "copy", "cpu").translate(sequences)
    assert sum(a == b for a, b in zip(copies, sequences, strict=True)) >= 495


@pytest.mark.hub
def test_t5_is_a_model_too(shell):
    assert "Bon" in shell("hustings", "translate", "hf:google-t5/t5-small", "Good morning.").stdout
    write(shell.workspace / "ten.tsv", tsv(pairs(10)))
    scores = json.loads(
        shell("hustings", "evaluate", "hf:google-t5/t5-small", "ten.tsv", "--set=bertscore=true", "--json").stdout
    )
    assert all(scores[name] > 0 for name in ("bleu", "chrf", "meteor", "bertscore_f1"))
    assert "does not translate English to Japanese" in shell.refusal("translate", "hf:google-t5/t5-small", "--to", "ja")
