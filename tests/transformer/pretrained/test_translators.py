"""Pretrained translators. transformers, called as each model's card says, is the reference."""

import pytest
import torch

import transformer
from transformer.config import Decoding
from transformer.errors import UserError
from transformer.tokens.pair_tokenizer import END, SPECIAL
from transformer.tokens.pretrained.directions import direction_for

from ...pairs import pairs
from ...repositories import TRANSLATORS

transformers = pytest.importorskip("transformers")
PREFIXES = {"t5": "translate English to French: ", "marian": ">>fra<< "}
CODES = {"m2m_100": {"src_lang": "en", "tgt_lang": "fr"}, "nllb": {"src_lang": "eng_Latn", "tgt_lang": "fra_Latn"}}
SOURCES, TARGETS = zip(*pairs(6), strict=True)


@pytest.mark.parametrize("kind", TRANSLATORS)
@torch.no_grad()
def test_the_loss_and_the_greedy_tokens_are_those_of_transformers(kind, repository):
    ours = transformer.load(repository(kind), "cpu", ("en", "fr"))
    theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(repository(kind))
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository(kind), **CODES.get(kind, {}))
    inputs = tokenizer(PREFIXES.get(kind, "") + SOURCES[0], text_target=TARGETS[0], return_tensors="pt")
    labels, code = inputs["labels"][0], int(kind in CODES)  # the target's code is given, and not predicted
    expected = torch.nn.functional.cross_entropy(theirs(**inputs).logits[0, code:], labels[code:])
    assert ours.forced_scores(SOURCES[:1], TARGETS[:1])["loss"] == pytest.approx(expected.item(), rel=1e-5)
    assert ours.network.head.linear

    ((best,),) = ours.hypotheses(ours.tokenizer.encode_sources(SOURCES[:1]), Decoding(beam=1), keep=1)
    written = [row - len(SPECIAL) for row in best.tokens if row != END]
    banned = [row - len(SPECIAL) for row in ours.network.unwritable]
    start = torch.tensor([[theirs.config.decoder_start_token_id, *labels[:code]]])
    inputs.pop("labels")
    generated = theirs.generate(
        **inputs, decoder_input_ids=start, num_beams=1, max_new_tokens=len(written), suppress_tokens=banned
    )
    assert generated[0, 1 + code :].tolist() == written


@pytest.mark.parametrize("kind", TRANSLATORS)
def test_a_tuned_translator_is_better_opens_again_and_ignores_its_batch(kind, repository, tmp_path):
    parent = transformer.load(repository(kind), "cpu", ("en", "fr"))
    model = transformer.fit_translator(pairs(200), ("en", "fr"), start_from=repository(kind), steps=15, device="cpu")
    assert model.forced_scores(SOURCES, TARGETS)["loss"] < parent.forced_scores(SOURCES, TARGETS)["loss"]
    model.save(tmp_path)
    loaded = transformer.load(tmp_path, "cpu")
    assert loaded.languages == ("en", "fr")
    assert loaded(SOURCES[:3]) == [model([source])[0] for source in SOURCES[:3]]


@pytest.mark.parametrize(
    ("kind", "languages", "told"),
    [
        ("t5", ("en-US", "fr_CA"), "translate English to French: "),
        ("marian", ("", "es"), ">>spa<< "),
        ("m2m_100", ("deu", "pt-BR"), ("de", "pt")),
        ("nllb", ("ar", "zh-TW"), ("arb_Arab", "zho_Hant")),
        ("nllb", ("zh", "no"), ("zho_Hans", "nob_Latn")),
    ],
)
def test_each_family_is_told_the_languages_in_its_own_way(kind, languages, told, repository):
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository(kind))
    direction = direction_for(kind, {"model_type": kind}, tokenizer, languages, will_learn=False)
    assert (direction.codes or direction.prefix) == told


@pytest.mark.parametrize(
    ("kind", "languages", "message"),
    [
        ("t5", ("fr", "en"), "does not translate French to English, but only English to French"),
        ("marian", ("de", "fr"), "only from English"),
        ("marian", ("en", "ja"), "no code for Japanese"),
        ("nllb", ("", ""), "--to"),
        ("m2m_100", ("en", "tlh"), "no code for Klingon"),
    ],
)
def test_a_direction_that_a_model_lacks_is_refused(kind, languages, message, repository):
    with pytest.raises(UserError, match=message):
        transformer.load(repository(kind), "cpu", languages)


def test_a_translator_and_a_language_model_do_not_start_from_each_other(repository):
    with pytest.raises(UserError, match="is a translator from en to fr"):
        transformer.fit(" ".join(SOURCES), start_from=repository("t5"), steps=1)
    with pytest.raises(UserError, match="is a language model"):
        transformer.fit_translator(pairs(30), ("en", "fr"), start_from=repository("gpt2"), steps=1)


@pytest.mark.hub
def test_t5_writes_whole_translations_whatever_the_batch():
    model = transformer.load("hf:google-t5/t5-small", "cpu")
    long = "The old man who lives near the river walks to the market every morning with his two dogs and his daughter."
    texts = ["Good morning.", long, "", "A dog runs. A cat sleeps. A man reads."]
    translations = model.translate(texts)
    assert translations == [model.translate([text])[0] for text in texts]
    assert translations[0].startswith("Bon")
    assert translations[1].endswith("fille.")
    assert translations[3].count(".") == 3
    assert "Morgen" in transformer.load("hf:google-t5/t5-small", "cpu", ("en", "de"))(texts[:1], beam=1)[0]
    with pytest.raises(UserError, match="lacks characters of 100% of the sentences in 'fr'"):
        model.tokenizer.require_alphabets("T5", texts[:1], ["おはよう。"])
