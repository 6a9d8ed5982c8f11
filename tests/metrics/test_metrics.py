from types import SimpleNamespace

import nltk
import numpy as np
import pytest
import sacrebleu
from nltk.stem.snowball import FrenchStemmer
from nltk.translate.meteor_score import meteor_score

from tasks.metrics.bertscore import BertScore
from tasks.metrics.scorecard import Scorer
from tasks.metrics.settings import EvaluationConfig
from tasks.metrics.surface import bleu, chrf, meteor
from tasks.metrics.tally import interval
from tasks.workspace.folders import Workspace
from transformer.errors import UserError

from ..files import write
from ..pairs import pairs

SOURCES, REFERENCES = ([pair[side] for pair in pairs(60)] for side in (0, 1))
TRANSLATIONS = ["", *(text.replace("chat", "chats").replace("voit le", "regarde un") for text in REFERENCES[1:])]
T5_SMALL = "hf:google-t5/t5-small"


def test_bleu_and_chrf_are_sacrebleus_with_its_signatures():
    for (ours, signature), theirs in [
        (bleu(TRANSLATIONS, REFERENCES, "fr"), sacrebleu.BLEU()),
        (chrf(TRANSLATIONS, REFERENCES), sacrebleu.CHRF()),
    ]:
        assert ours.score == theirs.corpus_score(TRANSLATIONS, [REFERENCES]).score
        assert signature == str(theirs.get_signature())
        assert ours[[3, 4]].score == theirs.corpus_score(TRANSLATIONS[3:5], [REFERENCES[3:5]]).score


def test_the_interval_is_as_wide_as_sacrebleus():
    low, high = interval(bleu(TRANSLATIONS, REFERENCES, "fr")[0].resampled())
    theirs = sacrebleu.BLEU().corpus_score(TRANSLATIONS, [REFERENCES], n_bootstrap=1000)
    assert (high - low) / 2 == pytest.approx(theirs._ci, rel=0.15)


def test_every_sentence_counts_and_not_just_the_first():
    assert bleu([REFERENCES[0], *["rien du tout à voir"] * 59], REFERENCES, "fr")[0].score < 5
    with pytest.raises(UserError, match="1 translations for 60"):
        chrf(REFERENCES[:1], REFERENCES)


def test_japanese_is_scored_without_a_segmenter():
    tally, signature = bleu(["今日は暑いです。"], ["今日は寒いです。"], "ja")
    assert 20 < tally.score < 100
    assert "tok:char" in signature


def test_meteor_is_nltks_with_the_target_languages_stemmer():
    ours, signature = meteor(TRANSLATIONS, REFERENCES, "fr")
    options = {"stemmer": FrenchStemmer(), "wordnet": SimpleNamespace(synsets=lambda word: [])}
    theirs = [
        meteor_score([reference.replace(".", " .").split()], translation.replace(".", " .").split(), **options)
        for translation, reference in zip(TRANSLATIONS, REFERENCES, strict=True)
    ]
    assert ours.score == pytest.approx(np.mean(theirs))
    assert theirs[0] == 0
    assert "stem:snowball-french|syn:none" in signature
    assert meteor(["mangeaient"], ["manger"], "fr")[0].score > meteor(["mangeaient"], ["manger"], "en")[0].score


def test_wordnet_adds_synonyms_and_shows_in_the_signature(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.raises(UserError, match=r"nltk\.downloader wordnet"):
        meteor(["a car"], ["a cab"], "en", synonyms=True)

    # A model-written WordNet of one synset.
    parts = ("noun", "verb", "adj", "adv")
    files = {name: "" for part in parts for name in (f"index.{part}", f"data.{part}", f"{part}.exc")} | {
        "lexnames": "00\tnoun.artifact\t1\n",
        "index.sense": "",
        "index.noun": "cab n 1 0 1 0 00000000\ncar n 1 0 1 0 00000000\n",
        "data.noun": "00000000 00 n 02 car 0 cab 0 000 | a vehicle\n",
    }
    write(tmp_path / "corpora", {"wordnet": files, "omw-1.4": {"README": ""}})
    tally, signature = meteor(["a car"], ["a cab"], "en", synonyms=True)
    assert tally.score > 0.9 > meteor(["a car"], ["a cab"], "en")[0].score
    assert "syn:wordnet" in signature


def test_a_baseline_gets_no_score_for_a_direction_that_it_lacks(repository):
    config = EvaluationConfig(baseline=str(repository("t5")))
    card = Scorer(Workspace.current(), ("fr", "en"), config, "cpu").scorecard("ours", REFERENCES, SOURCES, SOURCES)
    assert [line.system for line in card.lines] == ["ours"]
    assert "does not translate French to English" in card.notes[0]


@pytest.mark.hub
def test_bertscore_is_the_librarys_and_gives_nothing_for_nothing():
    import bert_score

    ours = BertScore("fr", "cpu")(TRANSLATIONS[:8], REFERENCES[:8])
    theirs = bert_score.score(TRANSLATIONS[1:8], REFERENCES[1:8], "google-bert/bert-base-multilingual-cased", 9)
    for tally, scores in zip(ours.values(), theirs, strict=True):
        assert tally.counts[:, 0] == pytest.approx([0, *scores.tolist()], abs=1e-5)


@pytest.mark.hub
def test_english_bertscore_reads_the_first_word_as_it_reads_the_others():
    from bert_score.utils import sent_encode

    tokenizer = BertScore("en-GB", "cpu")._scorer._tokenizer
    _, first, second, _ = sent_encode(tokenizer, "dog dog")
    assert first == second


@pytest.mark.parametrize("language", ["zh", "zh-CN", "zho_Hans", "ja-JP", "jpn_Jpan", "th-TH"])
def test_a_language_without_spaces_is_scored_whatever_its_region(language):
    texts = ["今天我们去公园散步和看花"], ["今天我们去公园散步和看鸟"]
    assert 80 < bleu(*texts, language)[0].score < 100
    assert meteor(*texts, language)[0].score > 0.8


def test_a_region_changes_no_stemmer():
    assert meteor(TRANSLATIONS, REFERENCES, "fr-CA")[1] == meteor(TRANSLATIONS, REFERENCES, "fr")[1]


@pytest.mark.hub
def test_the_baseline_shares_the_table_and_is_computed_once(tmp_path, monkeypatch):
    def scorecard():
        return Scorer(
            Workspace.current(), ("en", "fr"), EvaluationConfig(baseline=T5_SMALL, bertscore=True), "cpu"
        ).scorecard("ours", SOURCES[:8], *[REFERENCES[:8]] * 2)

    monkeypatch.setenv("HUSTINGS_HOME", str(tmp_path))
    card = scorecard()
    ours, theirs = card.lines
    assert all(0 < theirs.scores[name] < ours.scores[name] for name in ("bleu", "chrf", "meteor", "bertscore_f1"))
    assert card.notes == [f"{T5_SMALL} was not trained on this corpus."]
    monkeypatch.setattr("transformer.models.load", None)
    assert scorecard().lines[1].scores == theirs.scores
