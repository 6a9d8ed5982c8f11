import re
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tasks.corpus import fingerprints, spool
from tasks.corpus.contents import Contents
from tasks.corpus.conversion import build_corpus
from tasks.corpus.fingerprints import fingerprint, share_found
from tasks.corpus.ledger import visible_length
from tasks.corpus.overlap import OVERLAP, overlapping_pairs
from tasks.corpus.selection import Selection
from tasks.corpus.splits import ENOUGH_DOCUMENTS, SplitConfig, divide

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
    assume(not count < ENOUGH_DOCUMENTS <= count + added)  # the next test has this case
    before, after = (corpus_of(speeches(size)).documents for size in (count, count + added))
    assert not moved_out_of_training(before, after)
    assert count + added < ENOUGH_DOCUMENTS or sum(list(each.spans) == ["test"] for each in after) >= 8


@pytest.mark.parametrize(("count", "grown"), [(6, 40), (30, 45), (39, 40)])
def test_a_corpus_that_reaches_forty_takes_its_tests_from_new_documents_if_it_can(corpus_of, tmp_path, count, grown):
    before = corpus_of(speeches(count)).documents
    earlier = Contents.of([each.id for each in before], [each.id for each in before if list(each.spans) != ["test"]])
    source = write_json(tmp_path / "grown.json", speeches(grown))
    after = build_corpus([source], SplitConfig(), selection=Selection(earlier=earlier)).documents

    assert sum(list(each.spans) == ["test"] for each in after) == 8
    is_new_text_left = any("train" in each.spans for each in after[count:])
    assert bool(moved_out_of_training(before, after)) == (not is_new_text_left) == (count == 39)


def moved_out_of_training(before, after):
    pairs = zip(before, after, strict=False)
    return [old for old, new in pairs if not new.parts.get("train", "").startswith(old.parts.get("train", ""))]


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


def test_a_crowd_of_near_copies_is_linked_without_pairing_them_all():
    text = speeches(1)[0]["transcript"]
    pairs = list(overlapping_pairs([fingerprint(f"{text} Copy {number}.") for number in range(500)]))
    assert {a for a, b in pairs if b == 0} == set(range(1, 500))
    assert len(pairs) < 20 * 500


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 79), st.integers(0, 79)), max_size=15))
def test_no_two_sides_share_much_text(corpus_of, joins):
    records = speeches(80)
    joined = [{"transcript": records[a]["transcript"][:900] + records[b]["transcript"][900:]} for a, b in joins]
    documents = corpus_of(records + joined, validation=0.25, test=0.25).documents
    for a, b in combinations(documents, 2):
        assert a.spans.keys() == b.spans.keys() or share_found(a.fingerprint, b.fingerprint) < OVERLAP


@given(st.text(alphabet="abΣ é.\n", max_size=600), st.integers(1, 100))
def test_a_fingerprint_is_the_same_in_stretches(text, length):
    whole = fingerprint(text.lower())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fingerprints, "STRETCH_CHARACTERS", length)
        assert fingerprint(text.lower()).tolist() == whole.tolist()


def test_a_text_of_many_blocks_comes_back_whole(corpus_of, monkeypatch):
    expected = corpus_of(speeches(1)).documents[0].parts
    monkeypatch.setattr(spool, "BLOCK_CHARACTERS", 170)
    corpus = corpus_of(speeches(1))
    assert corpus.documents[0].parts == expected
    assert "".join(corpus.as_text()) == "".join(expected.values()) + "\n"


def test_a_cap_limits_the_training_documents(corpus_of):
    whole, capped = (Counter(sides(corpus_of(speeches(150), max_examples=cap)).values()) for cap in (0, 20))
    assert capped == {**whole, "train": 20}


def test_the_ends_of_documents_that_overlap_others_are_not_held_out():
    shared, _, alone = divide([1000] * 3, ["train"] * 3, [True, True, False], SplitConfig(validation=0.1, test=0.2))
    assert shared == {"train": (0, 1000)}
    assert alone == {"train": (0, 700), "validation": (700, 800), "test": (800, 1000)}
