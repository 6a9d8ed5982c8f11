"""What gets into a corpus. The champion is only a text folder, since screening needs no model."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.gate_drill import spoiling
from benchmarks.gate_drill.clean_losses import clean_losses
from benchmarks.gate_drill.material import Material
from tasks.corpus.selection import FORGOTTEN, OUTLIER, RESERVED, Fingerprints, Selection
from tasks.corpus.text_folder import Entry, TextFolder
from tasks.gate.changes import Changes
from tasks.gate.record import Record
from tasks.gate.screening.documents import DocumentProfile, noise_in
from tasks.gate.screening.pairs import PairProfile
from tasks.gate.screening.screen import screen
from tasks.objectives import objective_of
from tasks.recipes.recipe import load_recipe
from tasks.tracking.models.exposure import Exposure
from transformer.errors import UserError

from ..pairs import pairs
from ..speeches import speeches, write_json

LANGUAGES = {"source_language": "en", "target_language": "fr"}
FRENCH = " ".join(french for _, french in pairs(40))


def as_records(rows):
    return [{"en": english, "fr": french} for english, french in rows]


class Model:
    def __init__(self, folder, records, **settings):
        self.folder, self.objective = folder, objective_of(load_recipe("speeches", Path(), settings))
        self.text = self.converted(records, "first")
        self.record = Record(Exposure(self.text.fingerprints("train", "validation")), self.text.contents, self.text)

    def converted(self, records, name, selection=None):
        (self.folder / name).mkdir()
        self.objective.convert([write_json(self.folder / "a.json", records)], TextFolder(self.folder / name), selection)
        return TextFolder(self.folder / name)

    def read(self, records, **selection):
        selection = selection or {"screen": partial(screen, champion=self.record)}
        return self.objective.read([write_json(self.folder / "a.json", records)], Selection(**selection))


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    return Model(tmp_path_factory.mktemp("documents"), speeches(100))


@pytest.fixture(scope="module")
def sentences(tmp_path_factory):
    return Model(tmp_path_factory.mktemp("sentences"), as_records(pairs(1000)), **LANGUAGES)


def dropped(corpus, reason=OUTLIER):
    return [drop for drop in corpus.ledger.dropped if drop.reason == reason]


def test_junk_is_left_out_by_name_and_speeches_of_another_century_stay(documents):
    random, speech = Random(0), speeches(1, offset=6000)[0]["transcript"]
    junk = {
        "error page": spoiling.error_page(random),
        "blob": spoiling.blob(random),
        "log": spoiling.server_log(random),
        "salad": spoiling.word_salad(speech, random),
        "French": FRENCH,
        "capitals": speech.upper(),
        "stuck": " ".join(random.choices(["of the United States", "of the Government"], k=100)),
    }
    later = [each for each in speeches(200) if "1932" not in each["title"]]  # that excerpt is half tables
    corpus = documents.read(later + [{"title": title, "transcript": text} for title, text in junk.items()])
    assert [drop.name for drop in dropped(corpus)] == list(junk)
    assert len(corpus.documents) == 199


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_champion_whose_text_is_gone_screens_by_what_is_left_of_it(documents, has_ids):
    record = Record(documents.record.exposure, documents.record.contents if has_ids else None)
    corpus = documents.read([*speeches(120), {"transcript": FRENCH}], screen=partial(screen, champion=record))
    assert [drop.name[:20] for drop in dropped(corpus)] == [FRENCH[:20]]


def test_a_first_run_names_its_outliers_and_keeps_them(documents):
    blobs = [{"title": f"Blob {seed}", "transcript": spoiling.blob(Random(seed))} for seed in range(10)]
    corpus = documents.read(speeches(100) + blobs, screen=partial(screen, champion=None))
    assert len(corpus.documents) == 110
    assert [each.name for each in corpus.ledger.outliers] == [each["title"] for each in blobs]


def test_a_source_that_is_spoilt_throughout_is_refused_with_the_way_to_allow_it(documents):
    with pytest.raises(UserError, match=r"unlike the champion's corpus.*screen=false"):
        documents.read([each | {"transcript": each["transcript"].upper()} for each in speeches(100)])


def test_a_book_that_grows_is_no_outlier(tmp_path):
    def book(chapters):
        return [{"transcript": " ".join(each["transcript"] for each in speeches(chapters))}]

    corpus = Model(tmp_path, book(40)).read([*book(50), {"title": "Blob", "transcript": spoiling.blob(Random(0))}])
    assert [drop.name for drop in dropped(corpus)] == ["Blob"]


def test_bad_pairs_are_left_out_each_for_its_fault(sentences):
    english, french = pairs(1, 2000)[0]
    bad = {
        "it is untranslated": (english, english),
        "its sides are swapped": (french, english),
        "a sentence is in another language, or is not prose": (english, "Qxz 8f3a9 wkjj vvbq zzky 77fe1 kkqw"),
        "one sentence is far longer than the other": (english, " ".join([french] * 5)),
    }
    corpus = sentences.read(as_records([*pairs(1200), *bad.values()]))
    assert [drop.detail for drop in dropped(corpus)] == list(bad)
    assert len(corpus.pairs) == 1200


def test_copies_stay_where_copying_is_the_task(tmp_path):
    copies = [{"en": english, "fr": english} for english, _ in pairs(600)]
    assert not dropped(Model(tmp_path, copies[:400], **LANGUAGES).read(copies))


@pytest.mark.corpora
def test_aligned_files_that_slip_lose_the_pairs_from_there_on(tmp_path, corpora):
    rows = Material(corpora).captions[:5001]
    slipped = [each | {"fr": following["fr"]} for each, following in pairwise(rows[4000:])]
    corpus = Model(tmp_path, rows[:3000], **LANGUAGES).read(rows[:4000] + slipped)
    places = [int(drop.origin.rpartition(" ")[2]) for drop in dropped(corpus)]
    assert sum(place > 4000 for place in places) > 900
    assert sum(place <= 4000 for place in places) < 5


@pytest.mark.corpora
@pytest.mark.slow
def test_real_corpora_lose_under_half_a_percent(corpora):
    assert max(loss for _, loss in clean_losses(Material(corpora))) < 0.005


def test_garbled_text_is_mended_before_it_is_learnt(documents, sentences):
    sound = [each | {"title": "Voilà", "transcript": f"“Voilà”—{each['transcript']} …"} for each in speeches(20)]
    garbled = [{key: spoiling.garbled(value) for key, value in each.items()} for each in sound]
    assert "â€”" in garbled[0]["transcript"]
    assert list(documents.read(garbled, screen=None).records()) == list(documents.read(sound, screen=None).records())

    rows = [(english, f"{french} Voilà") for english, french in pairs(50)]
    corpus = sentences.read(as_records((english, spoiling.garbled(french)) for english, french in rows), screen=None)
    assert [pair.texts for pair in corpus.pairs] == rows
    assert "dropped as garbling" in corpus.summary()


@pytest.mark.parametrize(("kind", "reason"), [("forgotten", FORGOTTEN), ("reserved", RESERVED)])
def test_another_edition_of_an_excluded_text_is_left_out_too(documents, sentences, kind, reason):
    records = speeches(50)
    text = records[7]["transcript"]
    editions = [{"transcript": text.upper()}, {"transcript": text[:700]}, {"transcript": f"{FRENCH} {text}"}]
    quoting = {"transcript": speeches(1, offset=6000)[0]["transcript"] + text[:150]}
    excluded = Fingerprints(documents.objective.fingerprints([(text,)]))
    corpus = documents.read([*records, *editions, quoting], **{kind: excluded})
    assert (len(dropped(corpus, reason)), len(corpus.documents)) == (4, 50)

    english, _ = pairs(1)[0]
    excluded = Fingerprints(sentences.objective.fingerprints([(english.lower(), "Autre chose.")]))
    assert [pair.texts for pair in sentences.read(as_records(pairs(50)), **{kind: excluded}).pairs] == pairs(49, 1)


def test_changes_are_told_by_title_or_opening_words(documents):
    untitled = {"transcript": speeches(1, offset=6000)[0]["transcript"]}
    records = [*speeches(98, skip=2), untitled, {"title": "A “blob”", "transcript": spoiling.blob(Random(0))}]
    after = documents.converted(records, "after", Selection(screen=partial(screen, champion=documents.record)))
    changes = Changes.between("document", (documents.text.contents, documents.text), (after.contents, after))

    first, second = (each["title"] for each in speeches(2))
    assert str(changes).startswith(
        f"Since the champion's, the corpus has gained 1 document (“{untitled['transcript'][:30]}"
    )
    assert str(changes).endswith(
        f'lost 2 documents (“{first}”, “{second}”). Screening left out 1 document (“A "blob"”).'
    )
    without_text = Changes.between("document", (documents.text.contents, None), (after.contents, after))
    assert "lost 2 documents." in str(without_text)


def test_an_edited_document_counts_as_changed(documents):
    records = speeches(100)
    records[3]["transcript"] += " Thank you."
    after = documents.converted(records, "edited")
    changes = Changes.between("document", (documents.text.contents, documents.text), (after.contents, after))
    assert changes.difference() == f"changed 1 document (“{records[3]['title']}”)"


def test_every_filling_of_a_template_goes(documents):
    random = Random(0)
    corpus = documents.read(speeches(100) + [{"transcript": spoiling.cookie_notice(random)} for _ in range(100)])
    assert len(corpus.documents) == 100


@settings(max_examples=25)
@given(st.lists(st.tuples(*2 * [st.text(st.characters(codec="utf-8"), min_size=1)]), min_size=1, max_size=5))
def test_any_text_can_be_measured(profiles, samples):
    for profile, sides in profiles:
        assert len(profile.faults([sample[:sides] for sample in samples])) == len(samples)


@pytest.fixture(scope="module")
def profiles():
    texts, rows = [(each["transcript"],) for each in speeches(20)], pairs(200)
    return [(DocumentProfile(texts[:10], texts[10:], 0.05), 1), (PairProfile(rows[:100], rows[100:], 0.05), 2)]


def test_encoded_data_is_noise_and_another_language_is_not():
    french = [" ".join(each for _, each in pairs(40, skip)) for skip in range(0, 800, 40)]
    blobs = [spoiling.blob(Random(seed)) for seed in range(60)]
    texts = [*(each["transcript"] for each in speeches(40)), *french, *blobs]
    noise = noise_in(Entry(str(place), (text,)) for place, text in enumerate(texts))
    assert min(map(int, noise)) >= 60
    assert sum(noise.values()) > 0.9 * sum(map(len, blobs))
