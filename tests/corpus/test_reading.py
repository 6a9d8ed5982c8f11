import pytest

from tasks.corpus.conversion import build_corpus
from tasks.corpus.splits import SplitConfig

from ..speeches import speeches, write_json


def read(path):
    return [(each.speaker, each.date, each.title, each.text) for each in build_corpus([path], SplitConfig()).documents]


@pytest.fixture
def records():
    records = speeches(5)
    records[0]["transcript"] += " “Café” — fin."
    return records


def test_both_record_forms_give_the_same_document(tmp_path):
    shared = {"title": " Inaugural ", "president": "A. Lincoln", "date": "1861-03-04T13:03:58-04:56"}
    older = shared | {"doc_name": "/a/b", "url": "u", "audio": "", "transcript": "One&nbsp;\n\r\n\r\n Two"}
    newer = shared | {"doc_name": "b", "uuid": "1", "introduction": "Not it", "transcript": "One<br>Two"}
    expected = [("A. Lincoln", "1861-03-04", "Inaugural", "One\n\nTwo")]
    assert (
        read(write_json(tmp_path / "older.json", older)) == read(write_json(tmp_path / "newer.json", newer)) == expected
    )


def test_a_folder_is_read_without_its_clutter(tmp_path, records):
    for number, record in enumerate(records):
        write_json(tmp_path / "folder" / "inner" / f"{number}.json", record)
    (tmp_path / "folder" / "README.md").write_text("About these speeches")
    (tmp_path / "folder" / "._0.json").write_bytes(b"\0\5")
    assert read(tmp_path / "folder") == read(write_json(tmp_path / "plain.json", records))
    dropped = build_corpus([tmp_path / "folder"], SplitConfig()).ledger.dropped
    assert ("not a corpus file", "README.md") in [(drop.reason, drop.origin) for drop in dropped]


def test_plain_text_keeps_its_spacing_and_markup(tmp_path):
    (tmp_path / "book.txt").write_bytes(b"[Act 1]\r\n\r\n  <b>Enter</b>  &amp; exit\r\n")
    assert read(tmp_path / "book.txt") == [("", "", "book", "[Act 1]\n\n  <b>Enter</b>  &amp; exit\n")]


BOOK = "The Title\n\n  A verse,\n    and its echo.\n"


@pytest.mark.parametrize(
    "edition",
    [
        "The eBook of It\n\n*** START OF THE PROJECT GUTENBERG EBOOK IT ***\n\n\nProduced by Someone\n"
        "and friends\n\n\n{}\n\n*** END OF THE PROJECT GUTENBERG EBOOK IT ***\n\nLicence\n",
        "***START OF THIS PROJECT GUTENBERG EBOOK A LONG\nTITLE***\n{}\nEnd of Project Gutenberg's It\n\n"
        "***END OF THIS PROJECT GUTENBERG EBOOK IT***\n",
        "Small print\n*END THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*\n\nThis etext is in German.\nBy Someone.\n\n"
        "{}\n\nEnde dieses Projekt Gutenberg Etextes\n",
        "*** START OF THE PROJECT GUTENBERG EBOOK IT ***\n\nE-text prepared by Someone\n\nNote: Project Gutenberg also "
        "has an HTML\n  version.\n\n  Images of the original pages are kept\n  elsewhere.\n\n{}",
    ],
)
def test_project_gutenbergs_notices_go(tmp_path, edition):
    (tmp_path / "book.txt").write_text(edition.format(BOOK), encoding="utf-8", newline="\r\n")
    corpus = build_corpus([tmp_path / "book.txt"], SplitConfig())
    assert corpus.documents[0].text == BOOK
    assert [drop.reason for drop in corpus.ledger.dropped] == ["Project Gutenberg's notices"]


@pytest.mark.corpora
def test_the_books_are_read_whole(corpora):
    heine = read(corpora / "heine" / "3498-8.txt")[0][3]
    assert heine.startswith("Buch der Lieder\n")
    assert heine.endswith("Als Pfeifen und Geigen.\n")
    assert "Mährchenwald" in heine

    text = (corpora / "shakespeare" / "input.txt").read_text()
    (plays,) = build_corpus([corpora / "shakespeare" / "input.txt"], SplitConfig(validation=0.02, test=0.1)).documents
    assert (plays.text, plays.parts["test"]) == (text, text[int(0.9 * len(text)) :])


@pytest.mark.parametrize("date", ["1941-12-08T14:00:00-05:00", "8/12/1941", "Dec 8, 1941", "19411208", 1941])
def test_the_year_is_found_in_any_spelling(tmp_path, date):
    path = write_json(tmp_path / "a.json", {"transcript": "Yesterday", "date": date})
    assert build_corpus([path], SplitConfig()).documents[0].year == 1941


def test_half_an_emoji_does_not_stop_the_corpus(tmp_path):
    assert read(write_json(tmp_path / "a.json", {"transcript": "cut \ud83d"}))[0][3] == "cut \ufffd"


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("name", "records"),
    [("miller_center_speeches.tgz", 1012), ("full_records", 2), ("api_speeches_sample.json", 5), ("", 1019)],
)
def test_real_speeches_read_with_their_documented_counts(corpora, name, records):
    corpus = build_corpus([corpora / "speeches" / name], SplitConfig())
    assert len(corpus.documents) + sum(drop.reason == "duplicate" for drop in corpus.ledger.dropped) == records


def test_when_no_speaker_is_found_the_likely_columns_are_named(tmp_path):
    records = [
        {"text": f"Speech {n}", "orator": f"Ms {n}", "link": f"https://a.example/{n}", "id": n} for n in range(9)
    ]
    summary = build_corpus([write_json(tmp_path / "a.json", records)], SplitConfig()).summary()
    assert summary.endswith("set speaker_field to it: orator")
    named = [each | {"speaker": "A"} for each in records]
    assert "speaker_field" not in build_corpus([write_json(tmp_path / "a.json", named)], SplitConfig()).summary()


def test_a_field_that_only_has_the_name_of_a_text_is_passed_over(tmp_path):
    records = [{"transcript": f"files/speech_{n}.pdf", "body": f"Speech {n}"} for n in range(9)]
    assert [each[3] for each in read(write_json(tmp_path / "a.json", records))] == [each["body"] for each in records]
