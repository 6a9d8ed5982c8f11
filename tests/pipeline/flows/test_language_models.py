"""Tokenizers, warm starts and steering, through the whole flow."""

import json

import mlflow
import pytest

from tasks.tracking.models.loading import load_model
from tasks.tracking.registry import Registry
from transformer.config import Sampling

from ...speeches import speeches
from ..conftest import Shell, here


@pytest.mark.slow
def test_models_with_different_tokenizers_challenge_each_other(run_flow):
    def run(**settings):
        return run_flow("rivals", speeches(100), **settings)

    words = run(kind="word", vocabulary=2000)
    characters = run(kind="character", steps=400)
    blind = run(kind="word", vocabulary=20)
    pairs = run(kind="bpe", vocabulary=1000, steps=500)

    assert [each.promoted for each in (words, characters, blind, pairs)] == [True, True, False, True]
    assert blind.metrics["loss"] < characters.metrics["loss"]
    assert blind.metrics["unknown_share"] > 0.5 > words.metrics["unknown_share"] > pairs.metrics["unknown_share"] == 0


@pytest.mark.slow
def test_a_model_can_keep_starting_from_its_own_champion(run_flow):
    def run(records):
        return run_flow("continual", records, start_from="continual")

    first = run(speeches(100))
    assert not run(speeches(100)).trained  # a new champion alone is no reason
    second = run(speeches(130))

    assert (first.promoted, second.promoted) == (True, True)
    assert [version.lineage.parent for version in Registry(here(), "continual").versions()] == ["", "continual/1"]
    assert len({load_model(here(), f"continual/{number}", "cpu").tokenizer.as_json() for number in (1, 2)}) == 1


@pytest.mark.slow
def test_no_test_is_taken_from_what_an_ancestor_saw(run_flow, champion):
    child = run_flow("child", speeches(100, offset=6000), start_from="shared")
    grandchild = run_flow("grandchild", speeches(150), start_from="child", test=0.3)
    assert (child.caveat, child.promoted) == ("", True)
    assert "leave out" in grandchild.caveat
    # The parent's corpus is not the child's, and must not count as text that went missing.
    assert run_flow("child", speeches(100, offset=6000), start_from="shared", steps=400).promoted


@pytest.mark.slow
def test_steering_is_the_same_through_every_interface(champion, shell):
    settings = {"speaker": "Abraham Lincoln", "year": 1862, "seed": 3, "sentences": 1, "repetition_penalty": 1.2}
    prompts = ["The Union", "We"]
    expected = load_model(here(), "shared", "cpu").generate(prompts, Sampling(**settings))
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]

    assert mlflow.pyfunc.load_model("models:/shared@champion").predict(prompts, params=settings) == expected
    assert json.loads(shell("hustings", "generate", "shared", *prompts, *flags, "--json").stdout) == expected
    assert "Abraham Lincoln" in shell.refusal("generate", "shared", "We", "--speaker", "Lincon")


@pytest.mark.slow
def test_random_weights_need_no_corpus_and_no_registry(shell):
    text = shell("hustings", "generate", "--untrained", "speeches-word", "We the", "--max-tokens=30", "--seed=0").stdout
    assert text.startswith("We the ")
    assert len(set(text.split())) > 20


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize(
    ("recipe", "file", "steps"), [("shakespeare", "input.txt", 1200), ("heine", "3498-8.txt", 1500)]
)
def test_the_books_reach_the_published_loss(tmp_path, corpora, recipe, file, steps):
    shell = Shell(tmp_path / "workspace")  # not the shared one, whose worker has enough to do
    result = shell("hustings", "ingest-train", recipe, "--source", corpora / recipe / file, "--steps", steps, "--json")
    assert json.loads(result.stdout)["metrics"]["loss"] <= 1.70
