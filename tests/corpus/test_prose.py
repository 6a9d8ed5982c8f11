"""Pages, PDFs, Word files, subtitles, chats and bundles give their text, and none of their structure."""

import json
import textwrap

import pytest

from tasks.corpus.readers.prose import pdf as pdf_reader
from tasks.corpus.readers.prose import subtitles, web_pages
from tasks.corpus.readers.prose import word as word_reader
from transformer.errors import UserError

from ..files import json_lines, parquet, pdf, repacked, word, write, zipped
from .test_cleaning import PARAGRAPHS
from .test_reading import read

ONE, TWO = PARAGRAPHS
SAID = ["Mind the step & the rope.", "It is 10:30:15, or {about} that.", "1066"]

PAGE = f"""<!DOCTYPE html><html><head><title>Minutes</title><style>p {{ color: red }}</style></head><body>
<header><a href="/">Home</a></header><nav><ul><li>News<li>Contact</ul></nav><script>track("<p>")</script>
<div><p>{textwrap.fill(ONE, 30).replace("-\n", "-").replace("crane", "<em>cra</em>ne")}<!-- checked -->
<p hidden>Accept cookies<p>{TWO.replace(" ", "&nbsp;", 1)}</div><footer>© The Board</footer></body></html>"""
LINES = [line for each in PARAGRAPHS for line in textwrap.wrap(each, 48)]
INSERTED = (
    f"<w:tbl><w:tr><w:tc><w:p><w:r><w:t>{TWO[:8]}</w:t></w:r><w:del><w:r><w:delText> of staff</w:delText></w:r></w:del>"
    f'<w:ins><w:r><w:t xml:space="preserve">{TWO[8:]}</w:t></w:r></w:ins></w:p></w:tc></w:tr></w:tbl>'
)
ONE_DOCUMENT = {
    "page.html": PAGE,
    "old.HTM": PAGE.replace("<head>", '<head><meta charset="windows-1252">').encode("cp1252"),
    "article.html": f"<div>Share this</div><main><p>{ONE}</p><aside>Read more</aside>{TWO}</main>",
    "saved": {"a.html": PAGE, "a_files/frame.html": "<p>Buy now</p>", "a_files/a.css": "p {}"},
    "minutes.pdf": pdf(
        *(["Harbour Board", *LINES[start : start + 3], f"- {start} -"] for start in range(0, 9, 3)), LINES[9:]
    ),
    "download": pdf(LINES),
    "spaced.pdf": pdf([*textwrap.wrap(ONE, 71), "", *textwrap.wrap(TWO, 71)]),
    "minutes.docx": word(ONE, "", body=INSERTED),
    "papers.zip": zipped({"minutes": word(ONE, TWO), "README": "Hello"}),
    "chat.json": json.dumps([{"role": "user", "content": ONE}, {"role": "assistant", "content": TWO}]),
}
SUBTITLES = {
    "film.srt": f"1\r\n00:00:01,000 --> 00:00:02,000\r\n{{\\an8}}<i>Mind the step\r\n& the rope.</i>\r\n\r\n"
    f"2\r\n00:00:03,000 --> 00:00:04,000\r\n{SAID[1]}\r\n\r\n3\r\n00:00:05,000 --> 00:00:06,000\r\n1066\r\n",
    "talk.vtt": "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nfirst\n00:01.000 --> 00:02.000 line:0\n"
    f"<v Ann>Mind the step &amp; the rope.\n\nNOTE check this\n\nsecond\n00:03.000 --> 00:04.000\n{SAID[1]}\n\n"
    "00:05.000 --> 00:06.000\n1066\n",
    "rolling.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n \nMind<00:01.200><c> the step</c>"
    "<00:01.500><c> &amp; the rope.</c>"
    f"\n\n00:02.000 --> 00:02.010\n{SAID[0]}\n \n\n00:02.010 --> 00:04.000\n{SAID[0]}\n{SAID[1]}\n\n"
    f"00:04.000 --> 00:06.000\n{SAID[1]}\n1066\n",
}
TEXTS = [f"Why?\n\n{ONE}", f"And R&D?\n\n{TWO}"]
TURNS = [text.split("\n\n") for text in TEXTS]
CHATS = [
    [{"role": "system", "content": "Be brief."}, {"role": "user", "content": a}, {"role": "assistant", "content": b}]
    for a, b in TURNS
]
TWO_DOCUMENTS = {
    "wiki_07": "".join(
        f'<doc id="{n}" url="u" title="A > B">\n{text.replace("&", "&amp;")}\n\n</doc>\n'
        for n, text in enumerate(TEXTS)
    ),
    "train.tags.en": "".join(
        f"<url>http://a.example</url>\n<speaker>Ann</speaker>\n{text}\n<reviewer></reviewer>\n" for text in TEXTS
    ),
    "test.en.sgm": "<srcset>\n"
    + "".join(
        f'<doc docid="a">\n<p>\n<seg id="1">{a}</seg>\n\n<seg id="2"> {b} </seg>\n</p>\n</doc>\n' for a, b in TURNS
    )
    + "</srcset>",
    "tales.txt": f"<|endoftext|>{TEXTS[0]}<|endoftext|>\n{TEXTS[1]}",
    "packed.jsonl": json_lines([{"text": f"{TEXTS[0]}<|endoftext|>{TEXTS[1]}<|endoftext|>"}]),
    "messages.jsonl": json_lines({"messages": chat} for chat in CHATS),
    "messages.parquet": parquet([{"id": "a", "messages": chat} for chat in CHATS]),
    "parts.json": json.dumps(
        [
            {
                "messages": [
                    turn | {"content": [{"type": "text", "text": turn["content"]}, {"type": "image_url"}]}
                    for turn in chat
                ]
            }
            for chat in CHATS
        ]
    ),
    "sharegpt.json": json.dumps(
        [{"conversations": [{"from": "human", "value": a}, {"from": "gpt", "value": b}]} for a, b in TURNS]
    ),
    "named.json": json.dumps(
        [{"conversations": [{"from": "Ann", "value": a}, {"from": "Bo", "value": b}]} for a, b in TURNS]
    ),
    "pandas.json": json.dumps({"text": dict(enumerate(TEXTS))}),
    "lines.txt": json_lines({"text": text} for text in TEXTS),
    "export.json": json.dumps({"messages": [{"from": "Ann", "text": text} for text in TEXTS]}),
}


def texts(tmp_path, name, content):
    return [each[3] for each in read(write(tmp_path / name, content))]


@pytest.mark.parametrize("name", ONE_DOCUMENT)
def test_a_file_gives_its_paragraphs(tmp_path, name):
    assert texts(tmp_path, name, ONE_DOCUMENT[name]) == [f"{ONE}\n\n{TWO}"]


@pytest.mark.parametrize("name", SUBTITLES)
def test_subtitles_give_a_line_for_each_cue(tmp_path, name):
    assert texts(tmp_path, name, SUBTITLES[name]) == ["\n".join(SAID)]


@pytest.mark.parametrize("name", TWO_DOCUMENTS)
def test_a_bundle_gives_each_of_its_documents(tmp_path, name):
    assert texts(tmp_path, name, TWO_DOCUMENTS[name]) == TEXTS


def test_titles_and_speakers_come_from_the_tags(tmp_path):
    files = {"page.html": PAGE, **TWO_DOCUMENTS}
    firsts = [read(write(tmp_path / name, files[name]))[0] for name in ("page.html", "wiki_07", "train.tags.en")]
    assert [(speaker, title) for speaker, _, title, _ in firsts] == [("", "Minutes"), ("", "A > B"), ("Ann", "")]


def with_an_entity(xml):
    declared = xml.replace(b"<w:document", b'<!DOCTYPE a [<!ENTITY e "text">]><w:document', 1)
    return declared.replace(b"Hello", b"&e;")


REFUSED = {
    "scan.pdf": (pdf(None, None, LINES), "scanned: 2 of its 3 pages are pictures.*OCR"),
    "locked.pdf": (pdf(LINES, password="secret"), "has a password"),
    "entity.docx": (repacked(word("Hello"), "word/document.xml", with_an_entity), "entities, which are never expanded"),
    "deep.html": ("<p>" + "<font>word " * 3000, "over 2,048 deep"),
    "prose.srt": (ONE, "has no cue"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(UserError, match=message):
        texts(tmp_path, name, content)


@pytest.mark.parametrize(
    ("module", "limit", "name"),
    [
        (pdf_reader, "MOST_BYTES", "minutes.pdf"),
        (pdf_reader, "MOST_PAGES", "minutes.pdf"),
        (word_reader, "MOST_BYTES", "minutes.docx"),
        (web_pages, "MOST_CHARACTERS", "page.html"),
        (subtitles, "MOST_CHARACTERS", "film.srt"),
    ],
)
def test_each_limit_holds(tmp_path, monkeypatch, module, limit, name):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(UserError, match="limit"):
        texts(tmp_path, name, (ONE_DOCUMENT | SUBTITLES)[name])


def test_segments_that_declare_an_entity_are_refused_as_documents_too(tmp_path):
    declared = '<!DOCTYPE srcset [<!ENTITY e "text">]>\n<srcset>\n<seg id="1">A &e; here.</seg>\n</srcset>'
    with pytest.raises(UserError, match="never expanded"):
        read(write(tmp_path / "a.sgm", declared))
