import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from transformer.gpt import GPT
from transformer.language_model import LanguageModel
from transformer.scoring import document_nats, windows

from .conftest import random_network


@given(st.integers(0, 200), st.integers(1, 40))
def test_windows_score_every_position_once(length, context):
    spans = list(windows(length, context))
    assert [position for _, first, end in spans for position in range(first, end)] == list(range(length))
    assert all(end - start <= context and first - start >= min(first, context // 2) for start, first, end in spans)


@torch.no_grad()
def test_a_documents_score_is_the_chain_rule():
    network, document = random_network(), [4, 9, 2, 7, 7, 30]
    steps = [network.next_logits(torch.tensor([[0, *document[:n]]])).log_softmax(-1)[0, document[n]] for n in range(6)]
    assert document_nats(network, [document], boundary=0)[0] == pytest.approx(-sum(steps).item(), rel=1e-5)


def test_other_documents_do_not_change_a_score():
    network, documents = random_network(), [[1, 2, 3], list(range(50)), [5]]
    alone = [document_nats(network, [document], 0)[0] for document in documents]
    assert document_nats(network, documents, 0) == pytest.approx(alone, rel=1e-5)


def test_a_model_that_knows_nothing_pays_for_the_whole_vocabulary(trained):
    tokenizer, text = trained.tokenizer, "日本 builds peace. " * 9
    metrics = LanguageModel(GPT(trained.network.config, tokenizer.size), tokenizer).score([text]).metrics()
    bits = len(tokenizer.encode([text])[0]) * math.log2(tokenizer.size)
    assert metrics["perplexity"] == pytest.approx(tokenizer.size, rel=1e-4)
    assert metrics["bits_per_byte"] == pytest.approx(bits / len(text.encode()), rel=1e-4)
