"""How surprised a network is by text: every token of it, once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from .gpt import GPT, IGNORED

TOKENS_AT_ONCE = 4096


@dataclass(frozen=True)
class Scores:
    """One entry for each document."""

    nats: np.ndarray
    tokens: np.ndarray
    bytes: np.ndarray

    @property
    def bits_per_byte(self) -> float:
        """Unlike the loss, this compares models whose tokenizers differ."""
        return float(self.nats.sum() / self.bytes.sum() / math.log(2))

    def metrics(self) -> dict[str, float]:
        loss = float(self.nats.sum() / self.tokens.sum())
        return {"loss": loss, "perplexity": math.exp(min(loss, 700)), "bits_per_byte": self.bits_per_byte}


def windows(length: int, context: int) -> Iterator[tuple[int, int, int]]:
    """(start, first position scored, end) of windows that score each of `length` positions once.

    They overlap by half, so that only a document's opening is predicted from less than that.
    """
    scored = 0
    while scored < length:
        end = min(length, scored + (max(1, context // 2) if scored else context))
        yield max(0, end - context), scored, end
        scored = end


@torch.inference_mode()
def document_nats(network: GPT, documents: Sequence[Sequence[int]], boundary: int) -> np.ndarray:
    """-log p(document) for each, read from its own start."""
    context, device = network.config.context, network.waves.device
    rows = []
    for number, document in enumerate(documents):
        tokens = torch.tensor([boundary, *document])
        for start, first_scored, end in windows(len(document), context):
            targets = tokens[start + 1 : end + 1].clone()
            targets[: first_scored - start] = IGNORED
            rows.append((number, tokens[start:end], targets))
    rows.sort(key=lambda row: len(row[1]))  # rows of a length need no padding

    nats = np.zeros(len(documents))
    batch_size = max(1, TOKENS_AT_ONCE // context)
    for first in range(0, len(rows), batch_size):
        numbers, inputs, answers = zip(*rows[first : first + batch_size], strict=True)
        # Padding goes at the end, where the causal mask hides it from every real token.
        losses = network.losses(
            pad_sequence(list(inputs), batch_first=True).to(device),
            pad_sequence(list(answers), batch_first=True, padding_value=IGNORED).to(device),
        )
        np.add.at(nats, list(numbers), losses.sum(dim=1).cpu().numpy())
    return nats


def unigram_nats(training: np.ndarray, documents: Sequence[Sequence[int]], vocabulary: int) -> np.ndarray:
    """The same, for a model that knows only how often each token came in training."""
    counts = np.bincount(training, minlength=vocabulary) + 1
    surprise = -np.log(counts / counts.sum())
    return np.array([surprise[list(document)].sum() for document in documents])
