import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.corpus.conversion import build_corpus
from tasks.corpus.fingerprints import fingerprint, share_found
from tasks.corpus.ledger import visible_length
from tasks.corpus.overlap import OVERLAP, overlapping_pairs
from tasks.corpus.splits import SplitConfig

from ..speeches import speeches, write_json


@pytest.fixture(scope="module")
def corpus_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("splitting") / "speeches.json"
    return lambda records, **shares: build_corpus([write_json(path, records)], SplitConfig(**shares))


def sides(corpus):
    return {document.date: "+".join(document.parts) for document in corpus.documents}


def first_on(side, records, corpus):
    return next(record for record in records if sides(corpus)[record["date"][:10]] == side)


def test_every_character_is_accounted_for(corpus_of):
    records = speeches(30)
    records[0]["transcript"] = f"<p>{records[0]['transcript']}.</p>" * 2
    records += [records[1] | {"title": "Again"}, {"transcript": "<br> "}, {"title": "Lost"}]
    corpus = corpus_of(records)

    kept = sum(visible_length(document.text) for document in corpus.documents)
    assert kept + sum(drop.characters for drop in corpus.ledger.dropped) == sum(
        visible_length(r.get("transcript", "")) for r in records
    )
    assert {drop.reason for drop in corpus.ledger.dropped} == {"markup", "repeated text", "duplicate", "no text"}
    assert len(corpus.documents) == 30


def test_another_edition_is_a_duplicate_but_a_long_quotation_is_not(corpus_of):
    first, second = speeches(2)
    edition = first | {"transcript": first["transcript"].upper().replace(",", "")[:-30]}
    quoting = second | {"transcript": first["transcript"][:1000] + second["transcript"]}
    corpus = corpus_of([edition, first, quoting])
    assert [document.text[:20] for document in corpus.documents] == [first["transcript"][:20]] * 2
    assert [drop.origin for drop in corpus.ledger.dropped if drop.reason == "duplicate"] == ["speeches.json, record 1"]


def test_a_side_survives_renaming_reordering_and_small_edits(corpus_of):
    records = speeches(150)
    changed = [r | {"doc_name": "x", "title": "y", "transcript": r["transcript"] + " Thanks."} for r in records[::-1]]
    before = sides(corpus_of(records))
    assert sides(corpus_of(changed)) == before
    assert set(before.values()) == {"train", "validation", "test"}


@settings(max_examples=15)
@given(st.integers(3, 100), st.integers(1, 60))
def test_growth_moves_no_text_out_of_training(corpus_of, count, added):
    before, after = (corpus_of(speeches(size)).documents for size in (count, count + added))
    for old, new in zip(before, after, strict=False):
        assert new.parts.get("train", "").startswith(old.parts.get("train", ""))


def test_a_speech_that_bridges_two_sides_brings_both_into_training(corpus_of):
    records = speeches(150)
    training, test = (first_on(side, records, corpus_of(records)) for side in ("train", "test"))
    bridge = {"date": "bridge", "transcript": training["transcript"][:900] + test["transcript"][:900]}
    after = sides(corpus_of([*records, bridge]))
    assert after["bridge"] == after[test["date"][:10]] == after[training["date"][:10]] == "train"


def test_the_search_for_overlaps_misses_no_pair():
    texts = [record["transcript"] for record in speeches(20) + speeches(20, offset=3500)]
    prints = [
        fingerprint(text + " All of these end with one and the same long footer, about their terms.") for text in texts
    ]
    pairs = [pair for a, b in combinations(range(40), 2) for pair in ((a, b), (b, a))]
    expected = {(a, b) for a, b in pairs if share_found(prints[a], prints[b]) >= OVERLAP}
    assert set(overlapping_pairs(prints)) == expected
    assert 10 < len(expected) <= 40


@pytest.mark.parametrize("skip", range(0, 40, 2))
def test_one_text_is_cut_into_contiguous_parts(corpus_of, skip):
    (document,) = corpus_of(speeches(1, skip=skip), validation=0.2, test=0.3).documents
    assert list(document.parts) == ["train", "validation", "test"]
    assert [len(part) / len(document.text) for part in document.parts.values()] == pytest.approx(
        [0.5, 0.2, 0.3], abs=0.01
    )


def test_fingerprints_never_change():
    """Registered models hold them."""
    text = "Four score and seven years ago our fathers brought forth on this continent a new nation."
    assert fingerprint(text).tolist() == [406985213419016210]


@pytest.mark.corpora
def test_the_miller_center_corpus_comes_out_clean(corpora):
    corpus = build_corpus([corpora / "speeches" / "miller_center_speeches.tgz"], SplitConfig())
    assert len(corpus.documents) == 1012 - 4
    assert not re.search(r"</?[a-zA-Z][^<>]*>|&#?\w+;|&nbsp|\r", "".join(corpus.as_text()))
    for document in corpus.documents:
        sentences = [sentence for sentence in re.split(r"(?<=[.!?])\s+", document.text) if len(sentence) > 60]
        assert len(set(sentences)) >= 0.85 * len(sentences), document.title
        assert document.speaker and document.date and document.title  # noqa: PT018
