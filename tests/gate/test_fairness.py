"""Which texts the gate compares on. The corpus is real, and the champion is a stand-in that costs two bits a byte."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tasks.corpus.contents import Contents
from tasks.corpus.fingerprints import fingerprint, union
from tasks.corpus.prepared import Prepared
from tasks.corpus.text_folder import TextFolder
from tasks.gate.judging import Candidate, Champion, TestSet, judge, judge_first
from tasks.gate.record import Record
from tasks.metrics.tally import BITS_PER_BYTE, Tally
from tasks.objectives import objective_of
from tasks.recipes.recipe import load_recipe
from tasks.tracking.models.exposure import Exposure
from tasks.tracking.tags import VersionState

from ..speeches import speeches, write_json


def two_bits_a_byte(passages, report=None):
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
    return SimpleNamespace(tests=TestSet(objective, data.text), data=data, test=test, training=training)


def memorizer(corpus, exposure):
    """A candidate that is perfect on the first three test texts, and costs 2.1 bits a byte on the others."""
    sizes = two_bits_a_byte(corpus.test).bytes
    bits = np.where(np.arange(len(sizes)) < 3, 0, 2.1 * sizes)
    return Candidate(exposure, Tally(BITS_PER_BYTE, np.column_stack([bits, sizes])))


def verdict_on(corpus, ours, theirs):
    champion = Champion(1, VersionState(), Record(theirs), SimpleNamespace(score=two_bits_a_byte))
    return judge(memorizer(corpus, ours), champion, corpus.tests, corpus.data)


@pytest.mark.parametrize("who", ["nobody", "the candidate's parent", "the champion", "the champion's parent"])
def test_texts_that_either_model_or_an_ancestor_saw_are_left_out(corpus, who):
    def seen_by(reader):
        return corpus.test[:3] if who == reader else []

    ours = Exposure(hashes(corpus.training), hashes(seen_by("the candidate's parent")))
    theirs = Exposure(hashes(corpus.training + seen_by("the champion")), hashes(seen_by("the champion's parent")))
    verdict = verdict_on(corpus, ours, theirs)
    left_out = 0 if who == "nobody" else 3
    assert (verdict.comparison.texts.count, verdict.comparison.deficit < 0) == (
        len(corpus.test) - left_out,
        who == "nobody",
    )


def test_a_first_model_gets_no_credit_for_what_its_parent_saw(corpus):
    candidate = memorizer(corpus, Exposure(inherited=hashes(corpus.test[:3])))
    assert judge_first(candidate, corpus.tests, corpus.data).comparison.candidate == pytest.approx(2.1)


@pytest.mark.parametrize(("kept", "is_compared"), [(3, False), (5, True)])
def test_the_corpus_must_hold_a_tenth_of_the_champions_text(corpus, kept, is_compared):
    gone = [SimpleNamespace(text=each["transcript"]) for each in speeches(40 - kept, offset=6000)]
    verdict = verdict_on(corpus, Exposure(), Exposure(hashes(corpus.training[:kept] + gone)))
    assert (verdict.comparison is not None, "holds only" in verdict.reason) == (is_compared, not is_compared)


def judged_with(corpus, bits_per_byte, old):
    """The champion's corpus held only the `old` test texts, and the candidate has learnt more than it."""
    sizes, learnt = two_bits_a_byte(corpus.test).bytes, [each.id for each in corpus.training[5:]]
    candidate = Candidate(Exposure(), Tally(BITS_PER_BYTE, np.column_stack([np.array(bits_per_byte) * sizes, sizes])))
    record = Record(Exposure(hashes(corpus.training[5:])), Contents.of([*learnt, *(each.id for each in old)], learnt))
    champion = Champion(1, VersionState(), record, SimpleNamespace(score=two_bits_a_byte))
    return judge(candidate, champion, corpus.tests, corpus.data)


@pytest.mark.parametrize(("on_old", "wins"), [(2.01, True), (2.03, False)])
def test_a_great_score_on_new_texts_hides_no_loss_on_the_old(corpus, on_old, wins):
    verdict = judged_with(corpus, [on_old] * 6 + [1] * (len(corpus.test) - 6), corpus.test[:6])
    assert verdict.comparison.interval[1] < 0
    assert verdict.wins == wins
    assert f"On the 6 that the champion's corpus held: {on_old:.4f} against 2.0000" in verdict.reason


def test_only_the_speaker_who_got_clearly_worse_is_flagged(corpus):
    speaker = corpus.test[0].speaker
    verdict = judged_with(corpus, [2.2 if each.speaker == speaker else 2.02 for each in corpus.test], corpus.test)
    flagged = {row[0]: row[-1] for row in verdict.declines.rows[1:]}
    assert {name: worse for name, worse in flagged.items() if not name[0].isdigit()} == {speaker: "10.0%"}
    assert judged_with(corpus, [2.02] * len(corpus.test), corpus.test).declines is None
