"""The loop and the scorer know a network only by its protocol, so they take one from transformers too."""

import time

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from transformer.config import Budget
from transformer.inference.scoring import document_nats
from transformer.protocol import Network
from transformer.tokens.steering import Labels
from transformer.training.batches import Windows
from transformer.training.checkpoint import read_state
from transformer.training.loop import Trainer

from .conftest import plan, sentences

transformers = pytest.importorskip("transformers")


class Llama(Network):
    context = 16

    def __init__(self, vocabulary):
        super().__init__()
        sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
        self.llama = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=vocabulary, **sizes))

    def forward(self, tokens, labels):
        return self.llama.model(tokens).last_hidden_state

    def target_losses(self, vectors, targets, smoothing=0.0):
        return F.cross_entropy(self.llama.lm_head(vectors), targets, reduction="none", label_smoothing=smoothing)

    def parameter_groups(self):
        return {"blocks": list(self.parameters())}


def test_a_transformers_model_is_trained_checkpointed_and_scored(tokens, tmp_path, monkeypatch):
    def nats_a_token():
        return document_nats(network.eval(), documents, [(0, 0)], tokenizer.boundary) / len(documents[0])

    monkeypatch.setattr("transformer.training.loop.CHECKPOINT_SECONDS", 0)
    torch.manual_seed(0)
    tokenizer, run = tokens.tokenizer(), plan(tokens, Budget(steps=100), optimizer="adamw", learning_rate=0.01)
    network, documents = Llama(tokenizer.size), tokenizer.encode([sentences(50, 1234)])
    before = nats_a_token()
    training, validation = (Windows(tokens.stream(split), Labels(), run) for split in ("train", "validation"))
    Trainer(network, training, validation, run).fit(time.monotonic(), lambda progress: None, tmp_path / "checkpoint")
    assert before == pytest.approx(np.log(tokenizer.size), rel=0.05)
    assert nats_a_token() < 0.25 * before
    assert read_state(tmp_path / "checkpoint").step > 0
