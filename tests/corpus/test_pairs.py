import csv
import gzip
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.corpus.pairs.conversion import build_pairs
from tasks.corpus.pairs.pair import Pair
from tasks.corpus.readers.settings import PairConfig
from tasks.corpus.splits import SplitConfig
from transformer.errors import UserError

from ..files import as_records, delimited, json_lines, parquet, tarred, workbook, write, zipped
from ..pairs import pairs, tsv

AWKWARD = [
    ('"Wait, he said.', "« Attends », dit-il."),
    ("NA", "null"),
    ("007", "1e3"),
    ("x < y and y > z", "AT&T &amp; <b>"),
    ('It is 5" long; yes"', '"Oui."'),
]
ROWS = pairs(6) + AWKWARD
HEADED = [("en", "fr"), *ROWS]
ENGLISH, FRENCH = ("".join(f"{row[side]}\n" for row in ROWS) for side in (0, 1))
EN_FR = {"source_language": "en", "target_language": "fr"}

FORMS = {
    "plain.tsv": tsv(ROWS),
    "download": tsv(ROWS),
    "french first.txt": tsv(row[::-1] for row in ROWS),
    "fra-eng.zip": zipped({"_about.txt": "About\tthis", "fra.txt": tsv(ROWS)}),
    "attributed.zip": zipped({"fra.txt": tsv((*row, "CC-BY 2.0 (France) Attribution: #1") for row in ROWS)}),
    "numbered.tsv": tsv((str(n), english, str(n + 50), french) for n, (english, french) in enumerate(ROWS)),
    "notepad.txt": tsv(ROWS).replace("\n", "\r\n\r\n").encode("utf-16"),
    "windows.tsv": tsv(HEADED).encode("windows-1252"),
    "pandas.tsv": delimited(HEADED, delimiter="\t"),
    "headless.csv": delimited(ROWS),
    "names.csv": delimited([("id", " FRENCH", "English sentence"), *((n, b, a) for n, (a, b) in enumerate(ROWS))]),
    "excel.csv": delimited([("My phrases", ""), ("", ""), *HEADED], delimiter=";").encode("utf-8-sig"),
    "all quoted.csv": delimited([("Source", "Target"), *ROWS], quoting=csv.QUOTE_ALL),
    "lines.jsonl.gz": gzip.compress(json_lines(as_records(HEADED)).encode()),
    "hub.jsonl": json_lines({"id": 1, "translation": each} for each in as_records(HEADED)),
    "arrays.json": json.dumps(ROWS),
    "hub.parquet": parquet([{"translation": each} for each in as_records(HEADED)]),
    "book.xlsx": workbook([["Phrases"], [], *HEADED]),
    "aligned": {"c.en.gz": gzip.compress(ENGLISH.encode()), "c.fr.gz": gzip.compress(FRENCH.encode()), "README": "Hi"},
    "aligned.tgz": tarred({"en/all.txt": ENGLISH + "\n\n", "fr/all.txt": FRENCH.rstrip(), "._all.txt": b"\0"}),
    "europarl": {"v7.fr-en.en": ENGLISH, "v7.fr-en.fr": FRENCH, "v7.fr-en.de": "Nein\n"},
    "opennmt": {"all.src": ENGLISH, "all.tgt": FRENCH},
}


def build(path, split=None, **config):
    return build_pairs([path], PairConfig(**config), SplitConfig(**split or {}))


def read(path, **config):
    return [(pair.source, pair.target) for pair in build(path, **config).pairs]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_reads_as_the_same_pairs_in_either_direction(tmp_path, name):
    path, backwards = write(tmp_path / name, FORMS[name]), [row[::-1] for row in ROWS]
    assert read(path, **EN_FR) == ROWS
    assert read(path, **EN_FR, reverse=True) == backwards
    if name not in ("opennmt", "all quoted.csv"):  # these say which is the source
        assert read(path, source_language="fr", target_language="en") == backwards


def test_a_setting_names_any_other_columns(tmp_path):
    path = write(
        tmp_path / "a.csv", delimited([("note", "answer", "question"), *((f"See {a}", b, a) for a, b in ROWS)])
    )
    assert read(path, source_field="Question", target_field="answer") == ROWS
    with pytest.raises(UserError, match=r"note.*answer.*question.*source_field"):
        read(path)


def test_only_a_line_feed_ends_a_line(tmp_path):
    folder = write(tmp_path / "c", {"a.en": "one\u2028two\x85three\rfour\x0c!\n\nfive\n", "a.fr": "un\nvide\ncinq\n"})
    corpus = build(folder)
    assert [(pair.source, pair.target) for pair in corpus.pairs] == [
        ("one\u2028two\x85three\rfour\x0c!", "un"),
        ("five", "cinq"),
    ]
    assert [str(drop) for drop in corpus.ledger.dropped] == ["no translation: a.en, line 2; 4 characters"]


@pytest.mark.parametrize(
    "rows",
    [
        [("a", '"b'), ("c", 'd"'), ("e", "f")],
        [('"a', "b"), ("c", "d"), ("e", "f")],
        [('"Hello."', '"Bonjour."'), ("Bye", "Salut")],
    ],
)
def test_quotes_in_a_tsv_are_text(tmp_path, rows):
    assert read(write(tmp_path / "a.tsv", tsv(rows))) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"a.en": ENGLISH, "a.fr": FRENCH + "Encore\n"}, "a.en has 11 lines and a.fr has 12"),
        ({"a.en": ENGLISH}, "a.en has no partner"),
        ({"a.en": ENGLISH, "a.de": FRENCH}, "not both of en and fr"),
        ({"a.txt": "Just prose\nand more\n"}, "two columns"),
        ({"a.tsv": ""}, "holds no pairs"),
    ],
)
def test_bad_pairs_name_their_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(write(tmp_path / "c", content), **EN_FR)


def test_a_corpus_keeps_its_own_splits_and_hears_of_their_overlap(tmp_path):
    files = {"train.tsv": tsv(pairs(200)), "newstest2014.tsv": tsv(pairs(10, skip=197))}
    corpus = build(write(tmp_path / "c", files))
    assert [(pair.source, pair.target) for pair in corpus.pairs if pair.split == "test"] == pairs(10, skip=197)
    assert sum(map(int, re.findall(r"(\d+) of the corpus's own test pairs share", corpus.summary()))) == 3
    assert 0 < sum(pair.split == "validation" for pair in corpus.pairs) < 30


def test_a_cap_samples_the_training_pairs_and_leaves_the_rest(tmp_path):
    path = write(tmp_path / "a.tsv", tsv(pairs(500)))
    whole, capped = build(path).pairs, build(path, {"max_examples": 50}).pairs
    assert [pair for pair in capped if pair.split != "train"] == [pair for pair in whole if pair.split != "train"]
    rows = [int(pair.origin.split()[-1]) for pair in capped if pair.split == "train"]
    assert len(rows) == 50
    assert max(rows) > 400


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150)), min_size=60, max_size=120), st.integers(40, 60))
def test_no_sentence_is_on_two_sides_and_growth_takes_none_out_of_training(tmp_path_factory, numbers, earlier):
    rows = pairs(40) + [(f"Say {a}" + "!" * (b % 2), f"Dis {b}") for a, b in numbers]
    path, shares = tmp_path_factory.mktemp("growth") / "a.tsv", {"validation": 0.25, "test": 0.25}
    before, after = (build(write(path, tsv(some)), shares).pairs for some in (rows[: 40 + earlier], rows))
    sides = {(sentence.strip("!"), pair.split) for pair in after for sentence in (pair.source, pair.target)}
    assert len(sides) == len(dict(sides))
    assert {pair for pair in before if pair.split == "train"} <= set(after)


def test_sentence_hashes_never_change():
    """Registered translators hold them."""
    assert Pair("Hello, you!", "こんにちは。").fingerprint.tolist() == [670470887850904031, 13535492778245369920]


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("multi30k", 29_000 + 1_014 + 1_000),
        ("tatoeba/fra-eng.zip", 142_787),
        ("enja/jpn-eng.zip", 62_487),
        ("enja/small_parallel_enja", 51_000),
    ],
)
def test_real_pairs_read_with_their_documented_counts(corpora, name, records):
    corpus = build(corpora / name)
    assert len(corpus.pairs) + corpus.ledger.records["duplicate"] == records


def test_a_row_with_a_stray_tab_is_reported_and_not_shifted(tmp_path):
    rows = [*pairs(3), ("French", "Français")]
    corpus = build(write(tmp_path / "a.tsv", tsv([*rows, ("Good", "morning", "Bonjour")])))
    assert [(pair.source, pair.target) for pair in corpus.pairs] == rows
    assert [str(drop) for drop in corpus.ledger.dropped] == ["too many cells: a.tsv, row 5"]
