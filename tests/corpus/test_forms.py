"""Every form of a corpus, saved every way, gives the documents of the clean file."""

import bz2
import csv
import gzip
import json
import lzma
from compression import zstd
from datetime import date, datetime

import pytest

from tasks.corpus.conversion import build_corpus
from tasks.corpus.readers import decoding
from tasks.corpus.readers.settings import ReadingConfig
from tasks.corpus.splits import SplitConfig
from transformer.errors import UserError

from ..files import as_records, delimited, json_lines, parquet, tarred, workbook, write, zipped

DOCUMENTS = [
    ("Zoë O’Neill", "1941-12-08", "First; of all", 'He said, "x < y and y > z".\n\nAT&T paid €5 — “cheap”.'),
    ("", "1863-11-19", "007", '"An unmatched quote, then | bars; and more'),
    ("NA", "", "null", "007"),
    ("N. Body", "2001-02-03", "", "NA is a name here"),
]
HEADER = ("speaker", "date", "title", "text")
ROWS = [HEADER, *DOCUMENTS]
RECORDS = as_records(ROWS)
SPARSE = [{key: value or None for key, value in record.items()} for record in RECORDS]
SHOUTED = [(" President ", "DATE", "Title", "Transcript"), *DOCUMENTS]

TEXT_FORMS = {
    "array.json": json.dumps(RECORDS, ensure_ascii=False, indent=1),
    "nulls.json": json.dumps(SPARSE, ensure_ascii=False),
    "page.json": json.dumps({"Items": RECORDS, "LastEvaluatedKey": {"doc_name": "x"}, "Count": 4}, ensure_ascii=False),
    "lines.jsonl": json_lines(as_records(SHOUTED)).replace("}\n", "}\n\n"),
    "comma.csv": delimited(ROWS, lineterminator="\n"),
    "semicolon.CSV": delimited(SHOUTED, delimiter=";", lineterminator="\n"),
    "hinted.csv": "sep=;\n" + delimited(ROWS, delimiter=";", lineterminator="\n"),
    "titled.csv": "Speech\nExported, with notes\n,,,\n" + delimited([*ROWS, ("",) * 4, ()], lineterminator="\n"),
    "indexed.csv": delimited(
        [(str(n or ""), *row) for n, row in enumerate(ROWS)], quoting=csv.QUOTE_ALL, lineterminator="\n"
    ),
    "tabs.tsv": delimited(ROWS, delimiter="\t", lineterminator="\n"),
    "unicode text.txt": delimited(ROWS, delimiter="\t", lineterminator="\n"),
}
SAVINGS = {
    "utf-8": str.encode,
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16 with crlf": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252 with crlf": lambda text: text.replace("\n", "\r\n").encode("windows-1252"),
}
TYPED = [HEADER, *((who, when and datetime.fromisoformat(when), *rest) for who, when, *rest in DOCUMENTS)]
FILES = {(name, saving): save(text) for name, text in TEXT_FORMS.items() for saving, save in SAVINGS.items()} | {
    ("table.parquet", ""): parquet(
        [each | {"date": each["date"] and date.fromisoformat(each["date"])} for each in SPARSE]
    ),
    ("book.xlsx", ""): workbook([["Our speeches"], [], *TYPED]),
    ("sheets.xlsx", ""): workbook([["Notes"], ["None"]], ROWS[:3], [HEADER, *ROWS[3:]]),
}
CLUTTER = {"README.md": "About", "LICENSE": "Terms", ".DS_Store": b"\0\1", "__MACOSX/._a": b"\0", "logo.png": b"\0"}
PACKINGS = {
    "alone": lambda name, data: (name, data),
    "no suffix": lambda name, data: ("download", data),
    "gzip": lambda name, data: (f"{name}.gz", gzip.compress(data)),
    "folder": lambda name, data: ("folder", {f"inner/{name}": data, **CLUTTER}),
    "zip": lambda name, data: ("download", zipped({**CLUTTER, f"inner/{name}": data})),
    "tar": lambda name, data: ("a.tar.gz", tarred({**CLUTTER, f"./inner/{name}": data})),
}


def corpus(path, **reading):
    return build_corpus([path], SplitConfig(), ReadingConfig(**reading))


def read(path, **reading):
    return [(each.speaker, each.date, each.title, each.text) for each in corpus(path, **reading).documents]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(("name", "saving"), FILES)
def test_every_form_saved_every_way_reads_the_same(tmp_path, name, saving, packing):
    outer, content = PACKINGS[packing](name, FILES[name, saving])
    assert read(write(tmp_path / outer, content)) == DOCUMENTS
    assert [path.name for path in tmp_path.iterdir()] == [outer]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_plain_text_saved_every_way_reads_the_same(tmp_path, name, saving, packing):
    text = '[Act 1]\n\nMind, body, and soul\n  <b>Zoë</b> &amp; "AT&T — 007\n'
    outer, content = PACKINGS[packing](name, SAVINGS[saving](text))
    assert [each[3] for each in read(write(tmp_path / outer, content))] == [text]


@pytest.mark.parametrize(
    "content",
    [
        bz2.compress(json.dumps(RECORDS).encode()),
        lzma.compress(json.dumps(RECORDS).encode()),
        zstd.compress(json_lines(RECORDS[:2]).encode()) + zstd.compress(json_lines(RECORDS[2:]).encode()),
        tarred(
            {
                "a.zip": zipped(
                    {f"{n}.json.gz": gzip.compress(json.dumps(each).encode()) for n, each in enumerate(RECORDS)}
                )
            }
        ),
        tarred({"../../escape.json": json.dumps(RECORDS[:2]), "/absolute.json": json.dumps(RECORDS[2:])}, "w:xz"),
    ],
    ids=["bzip2", "xz", "zstd", "nested", "climbing names"],
)
def test_other_packings_read_the_same_and_write_nothing(tmp_path, content):
    path = write(tmp_path / "deep" / "down" / "download", content)
    assert read(path) == DOCUMENTS
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_lone_column_and_a_huge_cell_are_read(tmp_path, name):
    texts = ["One, two; three", " ".join(f"word{n}" for n in range(40_000)), 'Say "hi"\n\nand go']
    rows = [["Body"], *([text] for text in texts)]
    assert [
        each[3] for each in read(write(tmp_path / name, delimited(rows, delimiter="\t" if "tsv" in name else ",")))
    ] == texts


def test_prose_with_a_line_like_a_header_is_prose(tmp_path):
    text = "Mind, body, and soul\nare one, he said,\nand left.\n"
    assert read(write(tmp_path / "poem.txt", text))[0][3] == text


def test_text_files_are_the_corpus_beside_a_small_index(tmp_path):
    folder = {
        "a.txt": "First speech " * 9,
        "about_war.txt": "Second speech " * 9,
        "index.csv": "file,year\na.txt,1900\n",
    }
    assert [each[2] for each in read(write(tmp_path / "c", folder))] == ["a", "about_war"]


@pytest.mark.parametrize(
    "spellings",
    [
        ["12/08/1941", "11/19/1863"],
        ["8/12/1941", "19/11/1863"],
        ["08.12.1941", "19.11.1863"],
        ["December 8th, 1941", "19 Nov 1863"],
        ["15318", "19 November, 1863"],
        ["1941/12/08 14:00", "18631119"],
        ["1941年12月8日", "1863-11-19T13:03:58-04:56"],
        [-885686400000, -3348777600000],
    ],
)
def test_dates_get_one_spelling(tmp_path, spellings):
    records = [{"text": f"Speech {n}", "date": spelling} for n, spelling in enumerate(spellings)]
    assert [each[1] for each in read(write(tmp_path / "a.json", json.dumps(records)))] == ["1941-12-08", "1863-11-19"]


def test_a_date_that_could_be_two_days_is_not_guessed(tmp_path):
    found = corpus(write(tmp_path / "a.csv", "text,date\nOne,01/02/2024\n"))
    assert (found.documents[0].date, found.documents[0].year) == ("01/02/2024", 2024)
    assert "ambiguous or incomplete (write 1941-12-08): 01/02/2024" in found.summary()


def test_any_encoding_but_utf8_is_reported_and_a_setting_names_others(tmp_path):
    assert "read as windows-1252: a.txt" in corpus(write(tmp_path / "a.txt", "café".encode("cp1252"))).summary()
    assert "read as" not in corpus(write(tmp_path / "a.txt", "café".encode("utf-8-sig"))).summary()
    assert read(write(tmp_path / "a.txt", "日本語".encode("shift-jis")), encoding="Shift_JIS")[0][3] == "日本語"
    with pytest.raises(UserError, match="not in utf-8"):
        read(tmp_path / "a.txt", encoding="utf-8")


def test_settings_name_any_other_fields(tmp_path):
    named = {"speaker_field": "Who", "date_field": "when", "title_field": "what", "text_field": "WORDS"}
    assert (
        read(write(tmp_path / "a.csv", delimited([("who", "when", "what", "words"), *DOCUMENTS])), **named) == DOCUMENTS
    )
    assert read(write(tmp_path / "b.csv", delimited(DOCUMENTS)), **dict(zip(named, "1234", strict=True))) == DOCUMENTS
    with pytest.raises(UserError, match="speaker_field to one of: who, when"):
        read(tmp_path / "a.csv", text_field="words", speaker_field="orator")


def test_a_record_without_text_is_skipped_and_counted(tmp_path):
    found = corpus(write(tmp_path / "a.csv", "title,text\nA,One\nB,\nC\n"))
    assert [str(drop) for drop in found.ledger.dropped] == ["no text: a.csv, row 3", "no text: a.csv, row 4"]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", ["json", "jsonl", "csv", "tsv"])
def test_a_file_of_many_blocks_reads_the_same(tmp_path, monkeypatch, form, saving):
    documents = [(who, when, title, f"{text} ({n})") for n in range(60) for who, when, title, text in DOCUMENTS[1:]]
    documents += [("Zoë", "", "", f'Said {n},\n\n"é"' * 3) for n in range(60)]
    rows = [HEADER, *documents]
    text = {
        "json": json.dumps(as_records(rows), ensure_ascii=False),
        "jsonl": json_lines(as_records(rows)),
        "csv": delimited(rows, lineterminator="\n"),
        "tsv": delimited(rows, delimiter="\t", lineterminator="\n"),
    }[form]
    path = write(tmp_path / f"a.{form}", SAVINGS[saving](text))
    whole = corpus(path)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 333)
    assert list(corpus(path).records()) == list(whole.records())
    assert [each.origin for each in corpus(path).documents] == [each.origin for each in whole.documents]
    assert len(whole.documents) + len(whole.ledger.dropped) == len(documents)
