import gzip
import json
import resource
import subprocess
import sys
import zipfile
from compression import zstd

import pytest

from tasks.corpus.conversion import build_corpus
from tasks.corpus.sources import archives
from tasks.corpus.splits import SplitConfig
from transformer.errors import UserError

from ..files import LFS_POINTER, parquet, tarred, workbook, write, zipped
from ..speeches import speeches

MEMBERS = {f"{number}.json": json.dumps(record) for number, record in enumerate(speeches(5))}


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth else MEMBERS)


BAD = {
    "comma.json": ('[{"transcript": "x"},\n{"transcript": ]', r"comma.json is not valid JSON.*line 2"),
    "inside.zip": (zipped(MEMBERS | {"in/bad.json": "{"}), r"in/bad.json is not valid JSON.*line 1"),
    "deep.json": ("[" * 100_000, "not valid JSON"),
    "empty.json": ("", "empty.json holds no text"),
    "empty.zip": (zipped({}), "holds no text"),
    "header.csv": ("text\n", "holds no text"),
    "unknown.json": ('[{"words": "x", "id": 1}]', "no field 'transcript'.*text_field to one of: words, id"),
    "unknown.csv": ("who,words\nA,Hello\n", r"text_field to one of: .*who.*words"),
    "rivals.csv": ("text,body\nOne thing,And another\n", "row 2 has text in text and body. Set text_field"),
    "twice.csv": ("text,Text\na,b\n", "two columns named 'text'"),
    "lists.json": ('{"a": [{"text": "x"}], "b": [{"text": "y"}]}', "records under a and b"),
    "number.json": ('[{"transcript": "x"}, 3]', "record 2 is not a JSON object"),
    "nested.json": ('{"transcript": ["x"]}', "must be a string"),
    "wide.csv": ("title,text\nA,Hello, world\n", "row 2 has 3 cells under 2 headings"),
    "open.csv": ('title,text\nA,"Hello, world\nB,Bye\n', "row 2: a quote is not closed"),
    "page.tgz": ("<!DOCTYPE html><title>Oops</title>", "page.tgz is a web page"),
    "page.csv": ("\n<!-- proxy -->\n<HTML><body>Log in", "web page"),
    "cut.tgz": (tarred(MEMBERS)[:-400], "cut.tgz is cut short"),
    "cut.tar": (tarred({"a.txt": "x" * 2000}, "w")[:2560], "cut short"),
    "cut.zip": (zipped(MEMBERS)[:-400], "cut short"),
    "cut.json.gz": (gzip.compress(MEMBERS["0.json"].encode())[:-20], "cut short"),
    "spoilt.tar.bz2": (tarred(MEMBERS, "w:bz2")[:500] + bytes(500), "damaged"),
    "cut.parquet": (parquet([{"text": "x"}])[:-20], "cut short"),
    "cut.xlsx": (workbook([["text"], ["x"]])[:-400], "cut short"),
    "letter.docx": (zipped({"[Content_Types].xml": "<a/>"}), "not a Word file"),
    "noise.bin": (bytes(range(256)), "noise.bin is not text"),
    "paper.pdf": ("%PDF-1.4\n1 0 obj\n", "paper.pdf is cut short"),
    "late.csv": ('title,text\nA,"One\nlong\n\nspeech"\nB,Hello, world\n', "row 3 has 3 cells"),
    "cut.jsonl.zst": (zstd.compress(MEMBERS["0.json"].encode())[:-20], "cut.jsonl.zst is cut short"),
    "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(100), "old Word or Excel file"),
    "book.odt": (zipped({"META-INF/manifest.xml": "<a/>"}), "office file that Hustings does not read"),
    "links.csv": ("transcript\n" + "".join(f"https://a.example/{n}\n" for n in range(9)), "holds web addresses"),
    "feed.xml": ('<?xml version="1.0"?><rss><item>News</item></rss>', "XML of a kind"),
    "memory.tmx": ("<tmx><body/></tmx>", "holds translations, not documents"),
    "clone": ({"a.txt": "Words", "b.jsonl.gz": LFS_POINTER}, "b.jsonl.gz is a Git LFS pointer"),
    "layers.zip": (nested(8), "over 6 layers"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_names_the_file_the_place_and_the_remedy(tmp_path, name):
    content, message = BAD[name]
    with pytest.raises(UserError, match=message):
        build_corpus([write(tmp_path / name, content)], SplitConfig())


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_MEMBERS", "over 4 members"), ("MOST_BYTES", "unpacks to"), ("MOST_FILE_BYTES", "for a file")],
)
def test_each_limit_holds(tmp_path, monkeypatch, pack, limit, message):
    monkeypatch.setattr(archives, limit, 4)
    with pytest.raises(UserError, match=message):
        build_corpus([write(tmp_path / "a", pack(MEMBERS))], SplitConfig())


def write_bomb(path, megabytes):
    block = b"All work and no play. " * (2**20 // 22)
    if path.suffix == ".gz":
        return write(path, gzip.compress(block) * megabytes)  # a gzip file may have many members
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.txt", "w") as member,
    ):
        for _ in range(megabytes):
            member.write(block)
    return path


@pytest.mark.parametrize(
    ("name", "megabytes"), [("a.txt.gz", 20_000), pytest.param("a.zip", 1500, marks=pytest.mark.slow)]
)
def test_a_bomb_is_refused_within_two_gigabytes(tmp_path, name, megabytes):
    result = subprocess.run(
        [sys.executable, "-m", "hustings", "convert", write_bomb(tmp_path / name, megabytes)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2),
        capture_output=True,
        text=True,
        check=False,
    )
    said = [line for line in result.stderr.splitlines() if not line.startswith("Converting")]  # progress, if it is slow
    assert (result.returncode, result.stdout, len(said)) == (1, "", 1)
    assert "limit" in result.stderr
