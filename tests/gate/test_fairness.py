"""Which texts the gate compares on. The corpus is real, and the champion is a stand-in that costs two bits a byte."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tasks.corpus.fingerprints import fingerprint, union
from tasks.corpus.prepared import Prepared
from tasks.corpus.text_folder import TextFolder
from tasks.gate.verdict import Candidate, Champion, judge, judge_first
from tasks.metrics.tally import BITS_PER_BYTE, Tally
from tasks.objectives import objective_of
from tasks.recipes.recipe import load_recipe
from tasks.tracking.models.exposure import Exposure
from tasks.tracking.tags import Lineage

from ..speeches import speeches, write_json


def two_bits_a_byte(passages):
    sizes = np.array([len(each.text.encode()) for each in passages])
    return SimpleNamespace(bits=2 * sizes, bytes=sizes, bits_per_byte=2)


def hashes(passages):
    return union(fingerprint(each.text) for each in passages)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    objective = objective_of(load_recipe("speeches", Path(), {"test": 0.2, "vocabulary": 300}))
    data = Prepared(None, TextFolder(folder), tmp_path_factory.mktemp("tokens"), None)
    objective.convert([write_json(folder / "a.json", speeches(100))], data.text)
    objective.tokenize(data.text, data.tokens, None, None)
    test, training = (objective.examples(data.text, split) for split in ("test", "train"))
    return SimpleNamespace(objective=objective, data=data, test=test, training=training)


def memorizer(corpus, exposure):
    """A candidate that is perfect on the first three test texts, and costs 2.1 bits a byte on the others."""
    sizes = two_bits_a_byte(corpus.test).bytes
    bits = np.where(np.arange(len(sizes)) < 3, 0, 2.1 * sizes)
    return Candidate(Lineage(), exposure, Tally(BITS_PER_BYTE, np.column_stack([bits, sizes])))


def verdict_on(corpus, ours, theirs):
    champion = Champion(Lineage(), theirs, SimpleNamespace(score=two_bits_a_byte), 1)
    return judge(memorizer(corpus, ours), champion, corpus.objective, corpus.data.text)


@pytest.mark.parametrize("who", ["nobody", "the candidate's parent", "the champion", "the champion's parent"])
def test_texts_that_either_model_or_an_ancestor_saw_are_left_out(corpus, who):
    def seen_by(reader):
        return corpus.test[:3] if who == reader else []

    ours = Exposure(hashes(corpus.training), hashes(seen_by("the candidate's parent")))
    theirs = Exposure(hashes(corpus.training + seen_by("the champion")), hashes(seen_by("the champion's parent")))
    verdict = verdict_on(corpus, ours, theirs)
    left_out = 0 if who == "nobody" else 3
    assert (verdict.comparison.examples, verdict.wins) == (len(corpus.test) - left_out, who == "nobody")


def test_a_first_model_gets_no_credit_for_what_its_parent_saw(corpus):
    candidate = memorizer(corpus, Exposure(inherited=hashes(corpus.test[:3])))
    assert judge_first(candidate, corpus.objective, corpus.data).comparison.candidate == pytest.approx(2.1)


@pytest.mark.parametrize(("kept", "is_compared"), [(16, False), (24, True)])
def test_the_corpus_must_hold_half_of_the_champions_text(corpus, kept, is_compared):
    gone = [SimpleNamespace(text=each["transcript"]) for each in speeches(40 - kept, offset=6000)]
    verdict = verdict_on(corpus, Exposure(), Exposure(hashes(corpus.training[:kept] + gone)))
    assert (verdict.comparison is not None, "holds only" in verdict.reason) == (is_compared, not is_compared)
