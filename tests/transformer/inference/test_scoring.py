import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from transformer.config import Budget, TokenizerConfig
from transformer.inference.scoring import corrections, document_nats, windows
from transformer.language_model import LanguageModel
from transformer.network.gpt import GPT
from transformer.tokens.fitting import fit_tokenizer
from transformer.tokens.pretrained.texts import pretrained_tokenizer
from transformer.training.train import train

from ..conftest import plan, random_network, sentences, token_folder


@given(st.integers(0, 200), st.integers(1, 40))
def test_windows_score_every_position_once(length, context):
    spans = list(windows(length, context))
    assert [position for _, first, end in spans for position in range(first, end)] == list(range(length))
    assert all(end - start <= context and first - start >= min(first, context // 2) for start, first, end in spans)


@torch.no_grad()
def test_a_documents_score_is_the_chain_rule():
    network, document = random_network(), [4, 9, 2, 7, 7, 30]
    steps = [network.next_logits(torch.tensor([[0, *document[:n]]])).log_softmax(-1)[0, document[n]] for n in range(6)]
    assert document_nats(network, [document], [(0, 0)], boundary=0)[0] == pytest.approx(-sum(steps).item(), rel=1e-5)


def test_other_documents_do_not_change_a_score():
    network, documents = random_network(), [[1, 2, 3], list(range(50)), [5]]
    alone = [document_nats(network, [document], [(1, 2)], 0)[0] for document in documents]
    assert document_nats(network, documents, [(1, 2)] * 3, 0) == pytest.approx(alone, rel=1e-5)


def test_a_model_that_knows_nothing_pays_for_the_whole_vocabulary(trained):
    tokenizer, text = trained.tokenizer, "日本 builds peace. " * 9
    metrics = LanguageModel(GPT(trained.network.config, tokenizer.size), tokenizer).score([text]).metrics()
    bits = len(tokenizer.encode([text])[0]) * math.log2(tokenizer.size)
    assert metrics["perplexity"] == pytest.approx(tokenizer.size, rel=1e-4)
    assert metrics["bits_per_byte"] == pytest.approx(bits / len(text.encode()), rel=1e-4)


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("bpe", "a 🦆  cat", 0),
        ("character", "a cat", 0),
        ("character", "a 🦆", 4 + 1),
        ("word", "a cat, a hat.", 0),
        ("word", "a zebra", len(" zebra") + 1),
        ("word", "a <unk>", 3 + 4 + 2),  # three unknown tokens, each with a byte to end it
        ("word", "a   cat", 3 + 2),
        ("word", "a cat  ", 2 + 2),
    ],
)
def test_whatever_decoding_does_not_restore_is_charged(kind, text, expected):
    tokenizer = fit_tokenizer(["a cat, a hat."], TokenizerConfig(kind=kind))
    assert corrections(text, tokenizer.encode([text])[0], tokenizer) == expected


def test_a_word_model_gains_nothing_by_calling_words_unknown(tmp_path):
    splits, scores = {"train": [sentences(500, 0)], "validation": [sentences(40, 1)]}, {}
    for vocabulary in (3, 100):
        tokens = token_folder(tmp_path, splits, kind="word", vocabulary=vocabulary)
        scores[vocabulary] = train(tokens, plan(tokens, Budget(steps=80))).score([sentences(50, 2)]).metrics()
    assert scores[3]["unknown_share"] > 0.5
    assert scores[3]["loss"] < scores[100]["loss"]
    assert scores[3]["bits_per_byte"] > 8 > 1 > scores[100]["bits_per_byte"]


@pytest.mark.hub
def test_a_pretrained_tokenizer_that_drops_case_pays_for_it():
    tokenizer = pretrained_tokenizer("google-bert/bert-base-uncased")
    lower, upper = (
        corrections(text, tokenizer.encode([text])[0], tokenizer) for text in ("we the people", "We the People")
    )
    assert lower == 0 < upper
