"""A corpus of pairs in many frames, hashed by other processes, is what it would be in one."""

import json

import ftfy.badness
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tasks.corpus import ledger
from tasks.corpus.cleaning.mojibake import signs_of_garbling
from tasks.corpus.fingerprints import sentence_hashes
from tasks.corpus.pairs import cleaning, writing
from tasks.corpus.pairs.pair import Pair
from tasks.corpus.readers import decoding
from tasks.corpus.readers.parallel import tabled
from tasks.corpus.readers.records import tables
from tasks.corpus.text_folder import TextFolder
from tasks.workspace.outputs import digest

from ..files import delimited, json_lines, write
from ..pairs import pairs, tsv
from .test_pairs import build

ROWS = [*pairs(300), ("The cafÃ© shut.", 'Le "café"\u2028ferme.'), ("Alone", ""), *pairs(20), ("ΟΔΟΣ", "道。")]
FORMS = {
    "aligned": {f"a.{code}": "".join(f"{row[side]}\n" for row in ROWS) for side, code in enumerate(["en", "fr"])},
    "a.tsv": tsv(ROWS),
    "a.csv": delimited([("en", "fr"), *ROWS]),
    "a.jsonl": json_lines({"en": a, "fr": b} for a, b in ROWS),
}


@pytest.mark.parametrize("name", FORMS)
def test_small_frames_change_nothing(tmp_path, monkeypatch, name):
    path = write(tmp_path / name, FORMS[name])
    whole = build(path)
    for module, limit in (decoding, "BLOCK_BYTES"), (cleaning, "FRAME_CHARACTERS"):
        monkeypatch.setattr(module, limit, 900)
    for module in (tables, tabled):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 30)
    parts = build(path)
    assert len(parts.pairs.spool.edges) > 4
    assert list(parts.pairs) == list(whole.pairs) == [parts.pairs[place] for place in range(len(parts.pairs))]
    assert sorted(map(str, parts.ledger.dropped)) == sorted(map(str, whole.ledger.dropped))
    assert +parts.ledger.records == {"garbling": 1, "no translation": 1, "duplicate": 20}
    assert parts.pairs[300].texts == ("The café shut.", 'Le "café"\u2028ferme.')


def test_a_text_folder_has_the_ids_hashes_and_splits_that_models_hold(tmp_path):
    corpus, text = build(write(tmp_path / "a.tsv", tsv(ROWS))), TextFolder(tmp_path)
    writing.write_pairs(corpus, text)
    assert [(each.id, each.texts) for each in text.entries()] == [
        (digest(*each.texts)[:16], each.texts) for each in corpus.pairs
    ]
    assert (
        text.facts()["hash"]
        == digest(sorted((pair.id, pair.split) for pair in corpus.pairs))
        == "59035714fe02eaa57cbca43e"
    )
    assert set(text.fingerprints("test")) == {
        each for pair in corpus.pairs if pair.split == "test" for each in pair.fingerprint
    }
    assert text.rows("train", most=9) == text.rows("train")[:9]
    assert [json.loads(line) for line in "".join(corpus.as_json()).split("\n")[:-1]] == list(corpus.records())


def test_past_the_listed_drops_the_rest_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "MOST_LISTED", 2)
    corpus = build(write(tmp_path / "a.tsv", tsv(pairs(30) * 2)))
    assert [drop.detail for drop in corpus.ledger.dropped] == ["a copy of a.tsv, row 1", "a copy of a.tsv, row 2"]
    assert "from 30 of the records" in corpus.summary()


@given(st.lists(st.tuples(*[st.text("aΣ\n。\u00a0é’.")] * 2)))
def test_a_sentence_s_hash_does_not_depend_on_its_neighbours(rows):
    assert sentence_hashes(rows).tolist() == [Pair(*row).fingerprint.tolist() for row in rows]


@given(st.lists(st.text("aZ .\u00a0ÃÂâ€™©œéРЎ√\x85вЂ", max_size=6), min_size=30))
def test_the_search_for_garbling_finds_what_ftfy_would(lines):
    found = pl.Series(lines).str.contains(signs_of_garbling())
    assert found.to_list() == list(map(ftfy.badness.is_bad, lines))
