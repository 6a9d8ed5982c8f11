"""Corpora of pairs, laid out and named as their publishers have them."""

import gzip
import json
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tasks.corpus.pairs.conversion import build_pairs
from tasks.corpus.readers.settings import PairConfig
from tasks.corpus.splits import SplitConfig
from transformer.errors import UserError

from ..files import LFS_POINTER, delimited, write
from ..pairs import pairs, tsv
from .test_pairs import EN_FR, build, read

ROWS = [*pairs(6), ("Is 1 < 2 at AT&T?", "« Oui », dit-il.")]
EN, FR = ("".join(f"{row[side]}\n" for row in ROWS) for side in (0, 1))


def segments(text, root="srcset", escaped=False):
    lines = (
        f'<seg id="{n}"> {escape(line) if escaped else line} </seg>\n' for n, line in enumerate(text.splitlines(), 1)
    )
    return f'<{root} setid="a">\n<doc docid="1">\n<p>\n{"".join(lines)}</p>\n</doc>\n</{root}>\n'


def talks(text, title):
    lines = text.splitlines(keepends=True)
    head = f'<doc docid="1">\n<url>http://a.example</url>\n<title>{title}</title>\n'
    return "".join(
        [head, *lines[:3], '<translator href="x">Ann</translator>\n</doc>\n' * len(title), head, *lines[3:], "</doc>"]
    )


def cues(text, delay=0):
    times = (f"00:00:{n + delay:02},000 --> 00:00:{n + delay:02},900" for n in range(60))
    return "".join(f"{n}\n{next(times)}\n{line}\n\n" for n, line in enumerate(text.splitlines(), 1))


def tmx(units, doctype=""):
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit) + "</tu>\n"
        for unit in units
    )
    return f'<?xml version="1.0" encoding="UTF-16"?>{doctype}<tmx><header srclang="EN-US"/><body>{body}</body></tmx>'


def coded(text):
    return escape(text).replace(" ", "<bpt i='1'>&lt;b&gt;</bpt> <hi></hi><!-- a note -->", 1)


def xliff(units, languages='source-language="en" target-language="fr-CA"'):
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file {languages}><body>{units}</body></file></xliff>'


def catalogue(rows, language="fr", charset="UTF-8"):
    header = f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Content-Type: text/plain; charset={charset}\\n"\n\n'
    entries = "".join(f'#: a.c:1\nmsgid ""\n"{a[:5]}"\n"{a[5:]}"\nmsgstr "{b}"\n\n' for a, b in rows)
    others = '#, fuzzy\nmsgid "Open"\nmsgstr "Fermer"\n\nmsgid "Save"\nmsgstr ""\n\n#~ msgid "Old"\n#~ msgstr "Vieux"\n'
    return (header + entries + others).encode(charset)


UNITS = "".join(
    f"<trans-unit><source>{coded(a)}</source><target><g>{escape(b)}</g></target>"
    "<alt-trans><target>Non</target></alt-trans></trans-unit>"
    for a, b in ROWS
)
UNDONE = '<trans-unit><source>Open</source><target state="new">Open</target></trans-unit>'
SEGMENTS = "".join(
    f"<unit><segment><source>{escape(a)}</source><target>{escape(b)}</target></segment></unit>" for a, b in ROWS
)
WMT = [" ".join(f'<seg id="{n}">{escape(line)}</seg>' for n, line in enumerate(text.splitlines())) for text in (EN, FR)]
MEMORY = [[("fr-FR", escape(b)), ("EN-US", coded(a))] for a, b in ROWS]

FORMS = {
    "scores.tsv": tsv((f"1.{n}e-1", *row) for n, row in enumerate(ROWS)),
    "crawl.tsv": tsv((f"https://a.example/{n}", f"http://b.example/{n}", *row, "0.8") for n, row in enumerate(ROWS)),
    "codes.tsv": tsv(("eng", "fra", *row, "news") for row in ROWS),
    "ids.csv": delimited((f"doc_{n}", *row, "2020-01-02") for n, row in enumerate(ROWS)),
    "europarl.tsv": tsv((*row, "ep-07.txt", str(n), f"Ann Lee {n}") for n, row in enumerate(ROWS)),
    "unknown headings.tsv": tsv([("sentence1", "sentence2"), *ROWS]),
    "kaggle.csv": delimited([("English words/sentences", "French words/sentences"), *ROWS]),
    "aligner.txt": "".join(f"{a} ||| {b}\n" for a, b in ROWS),
    "turned.csv": delimited(
        [
            ("src", "tgt", "tgt_lang", "src_lang"),
            *((*row, "fr", "en") for row in ROWS[:6]),
            (*ROWS[6][::-1], "en", "fr"),
        ]
    ),
    "regions.csv": delimited([("en-US", "French (CA)"), *ROWS]),
    "flores.jsonl": "".join(json.dumps({"sentence_eng_Latn": a, "sentence_fra_Latn": b}) + "\n" for a, b in ROWS),
    "moses": {
        "KDE.en_GB-fr_FR.en_GB": EN,
        "KDE.en_GB-fr_FR.fr_FR": FR,
        "KDE.en_GB-fr_FR.scores": "1.05\n" * 7,
        "KDE.en_GB-fr_FR.ids": "a\tb\t1\t1\n" * 7,
        "KDE.en_GB-fr_FR.xml": '<?xml version="1.0"?><cesAlign/>',
    },
    "scripts": {"eng_Latn.all": EN, "fra_Latn.all": FR, "metadata_all.tsv": "URL\tdomain\n"},
    "ntrex": {"news-src.eng.txt": EN, "news-ref.fra-CA.txt": FR},
    "challenge": {"all.src.gz": gzip.compress(EN.encode()), "all.trg": FR, "all.id": "eng\tfra\n" * 7},
    "wmt": {"a-enfr-src.en.sgm": segments(EN), "a-enfr-ref.fr.sgm": segments(FR, "refset")},
    "wmt14": {
        f"a-fren-{role}.{code}.sgm": segments(text)
        for role in ("src", "ref")
        for code, text in (("en", EN), ("fr", FR))
    },
    "wmt21.xml": f'<dataset id="a"><doc><src lang="en"><p>{WMT[0]}</p></src>'
    f'<ref lang="fr"><p>{WMT[1]}</p></ref></doc></dataset>',
    "iwslt": {
        f"TED.en-fr.{code}.xml": f'<?xml version="1.0"?>\n<mteval>\n{segments(text, escaped=True)}</mteval>'
        for code, text in (("en", EN), ("fr", FR))
    },
    "tags": {"all.tags.en-fr.en": talks(EN, "A"), "all.tags.en-fr.fr": talks(FR, "Un")},
    "film": {"film.en.srt": cues(EN), "film.fr.srt": cues(FR)},
    "memory.tmx": tmx(MEMORY, '<!DOCTYPE tmx SYSTEM "tmx14.dtd">').encode("utf-16"),
    "resaved.xml": tmx(MEMORY),
    "app.xlf": xliff(UNITS + UNDONE + f'<group translate="no">{UNITS}</group>'),
    "app.xliff": f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fr">'
    f"<file>{SEGMENTS}</file></xliff>",
    "half named.xlf": xliff(UNITS, 'source-language="en"'),
    "fr.po": catalogue(ROWS),
    "latin.po": catalogue(ROWS, charset="ISO-8859-1"),
}
BY_ROLE = ("challenge",)


@pytest.mark.parametrize("name", FORMS)
def test_each_form_reads_as_the_same_pairs_in_either_direction(tmp_path, name):
    path = write(tmp_path / name, FORMS[name])
    assert read(path, **EN_FR) == ROWS
    if name != "wmt14":  # each of its languages is a source
        assert read(path) == ROWS
    if name not in BY_ROLE:
        assert read(path, source_language="fr", target_language="en") == [row[::-1] for row in ROWS]


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (("en", "sw"), ()),
        (("eu", "is"), ("eu", "is")),
        (("zho_CN", "zho_TW"), ("zh-CN", "zh-TW")),
        (("pt_BR", "pt_PT", "de"), ("pt_BR", "pt_PT")),
        (("eng_Latn", "swh_Latn", "zul_Latn"), ("en", "sw")),
        (("en_US", "fr_FR", "es_US"), ("en", "fr")),
    ],
)
def test_any_language_s_name_pairs_files(tmp_path, labels, named):
    files = {f"c.tok.{label}": text for label, text in zip(labels, (EN, FR, "Other\n"), strict=False)}
    assert read(write(tmp_path / "c", files), **dict(zip(EN_FR, named, strict=False))) == ROWS


def test_the_languages_choose_among_many(tmp_path):
    memory = tmx([[*unit, ("de", "Nein")] for unit in MEMORY])
    assert read(write(tmp_path / "a.tmx", memory), **EN_FR) == ROWS
    project = {"de/app.po": catalogue([("Hello", "Hallo")], "de"), "fr/app.po": catalogue(ROWS), "app.pot": ""}
    assert read(write(tmp_path / "locale", project), **EN_FR) == ROWS
    release = {"a.de-en.tsv": "Ja\tYes\n", "a.en-fr.en": EN, "a.en-fr.fr": FR, "a.en-ru.en": "Yes", "a.en-ru.ru": "Да"}
    assert read(write(tmp_path / "release", release), **EN_FR) == ROWS
    rows = [*(("eng", "fra", *row) for row in ROWS), ("eng", "deu", "Yes", "Ja")]
    assert read(write(tmp_path / "rows.tsv", tsv(rows)), **EN_FR) == ROWS


def test_without_languages_a_corpus_still_goes_one_way(tmp_path):
    files = {
        "a.csv": delimited([("en", "fr"), *ROWS[:3]]),
        "b.csv": delimited(row[::-1] for row in [("en", "fr"), *ROWS[3:]]),
    }
    assert read(write(tmp_path / "c", files)) == ROWS


@pytest.mark.parametrize(
    ("word", "split"), [("devtest", "test"), ("dev-test", "test"), ("tst2013", "test"), ("devset", "validation")]
)
def test_a_held_out_file_never_goes_into_training(tmp_path, word, split):
    files = {"train.tsv": tsv(pairs(50, skip=10)), f"{word}.en": EN, f"{word}.fr": FR}
    assert [pair.texts for pair in build(write(tmp_path / "c", files)).pairs if pair.split == split] == ROWS


def test_two_sources_may_have_files_of_the_same_names(tmp_path):
    more = {"all.en": "Good day.", "all.fr": "Bonjour."}
    sources = [write(tmp_path / "a", {"all.en": EN, "all.fr": FR}), write(tmp_path / "b", more)]
    corpus = build_pairs(sources, PairConfig(**EN_FR), SplitConfig())
    assert [pair.texts for pair in corpus.pairs] == [*ROWS, tuple(more.values())]


def test_a_missing_value_is_no_translation(tmp_path):
    assert read(write(tmp_path / "a.csv", delimited([("en", "fr"), *ROWS, ("Good morning", "NA")]))) == ROWS


NUMBERS = "".join(f"{n}.5\n" for n in range(7))
REFUSED = [
    ({"a.en": LFS_POINTER, "a.fr": LFS_POINTER}, "a.en is a Git LFS pointer"),
    ({"a.en": EN, "a.fr": NUMBERS}, "a.fr holds scores, not sentences"),
    ({"a.src": "eng\n" * 7, "a.trg": FR}, "a.src holds language codes"),
    ({"a.tsv": tsv((str(n), a) for n, (a, _) in enumerate(ROWS))}, "Column 1 holds numbers"),
    ({"a.csv": delimited([("source", "target"), *(("wikipedia", b) for _, b in ROWS)])}, "'source' holds labels"),
    ({"a.en": EN, "b.fr": FR}, "a.en has one side only, and its name does not pair it with b.fr"),
    ({"a.en-fr.en": EN, "a.en-de.en": EN}, "has one side only"),
    ({"a.en": EN, "a.fr_CA": FR, "a.fr_BE": FR}, "found en, fr_be, fr_ca, but not both of en and fr"),
    ({"a.en.srt": cues(EN), "a.fr.srt": cues(FR, delay=2)}, "cue 1 has another time"),
    ({"a.en.sgm": segments(EN), "a.fr.sgm": segments(FR).replace('"3"', '"4"')}, "segment 3 has another id"),
    ({"a.en.sgm": segments(EN), "a.fr.sgm": segments(FR).replace("</seg>", "", 1)}, "<seg> that is not closed"),
    ({"a.tmx": tmx(MEMORY)[:-30]}, "a.tmx is not well-formed XML"),
    ({"a.tmx": tmx([[("de", "Ja"), ("sw", "Ndiyo")]])}, "found de, sw, but not both of en and fr"),
    ({"a.tmx": tmx([[("en", "Yes"), ("sw", "Ndiyo")]])}, "found en, sw, but not both of en and fr"),
    ({"a.po": catalogue(ROWS, "de")}, "not both of en and fr"),
    ({"a.tmx": tmx([[("en", "<hi>" * 300 + "</hi>" * 300), ("fr", "Oui")]])}, "depth"),
    ({"a.txt": "It froze early, they said.\nWe left, at last.\nSo it was, then.\n"}, "does not have two columns"),
    ({"a.en-de.tsv": tsv(ROWS)}, "found en, de, but not both of en and fr"),
    ({"a.pdf": "%PDF-1.4"}, "a.pdf is a PDF, which holds no pairs"),
]


@pytest.mark.parametrize(("files", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_refusal_names_its_cause(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        read(write(tmp_path / "c", files), **EN_FR)


def test_sides_that_are_named_on_purpose_need_not_be_sentences(tmp_path):
    dates = [(f"{day} May 1979", f"1979-05-{day:02}") for day in range(1, 9)]
    assert read(write(tmp_path / "a.tsv", tsv([("input", "output"), *dates]))) == dates
    assert read(write(tmp_path / "a.tsv", tsv(dates)), source_field="1", target_field="2") == dates


def test_xml_expands_no_entity_and_fetches_nothing(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    secret = write(tmp_path / "secret.txt", "secret")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.dtd"
        assert read(write(tmp_path / "a.tmx", tmx(MEMORY, f'<!DOCTYPE tmx SYSTEM "{url}">'))) == ROWS
        for declared in ('[<!ENTITY e "text">]', f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{url}"'):
            memory = tmx([[("en", "A &e;"), ("fr", "Un")]], f"<!DOCTYPE tmx {declared}>")
            with pytest.raises(UserError, match=r"entities.*never expanded"):
                read(write(tmp_path / "a.tmx", memory))
        server.shutdown()
    assert not asked


def test_an_indonesian_table_beside_aligned_files_is_no_list_of_ids(tmp_path):
    more = [(f"{source} Again.", f"{target} Lagi.") for source, target in ROWS]
    files = write(tmp_path / "c", {"a.en": EN, "a.id": FR, "news.en-id.tsv": tsv(more)})
    assert sorted(read(files, source_language="en", target_language="id")) == sorted(ROWS + more)
