"""The first vector of each token: a sum of what it is, where it is, and who said it when."""

import torch
from torch import Tensor, nn

from ..config import ModelConfig
from .cache import KVCache, previous
from .positions import sinusoids


class Embedding(nn.Module):
    positions: Tensor | None

    def __init__(self, config: ModelConfig, vocabulary: int, labels: int) -> None:
        super().__init__()
        # A tied table is the output layer too, where large weights would make large first logits.
        scale = 0.05 if config.tied else 1.0
        self.tokens = _table(scale * torch.randn(vocabulary, config.width))
        self.bigrams = _table(torch.zeros(config.bigrams, config.width)) if config.bigrams else None
        # Row 0 stands for "not given", and stays zero.
        self.labels = _table(torch.zeros(1 + labels, config.width), padding_idx=0) if labels else None
        if config.positions == "learned":
            self.positions = nn.Parameter(0.1 * scale * torch.randn(config.context, config.width))
        else:
            fixed = scale * sinusoids(config.context, config.width) if config.positions == "sinusoidal" else None
            self.register_buffer("positions", fixed, persistent=False)

    def forward(self, tokens: Tensor, labels: Tensor | None, place: slice, cache: KVCache | None) -> Tensor:
        x = self.tokens(tokens)
        if self.positions is not None:
            x = x + self.positions[place]
        if self.bigrams:
            # Each token together with the one before. Pairs outnumber the rows, and share them by a hash.
            pairs = previous(tokens, self, cache) * 27_191 + tokens * 36_313
            x = x + self.bigrams(pairs % self.bigrams.num_embeddings)
        if self.labels and labels is not None:
            x = x + self.labels(labels).sum(dim=-2)
        return x


def _table(weights: Tensor, padding_idx: int | None = None) -> nn.Embedding:
    return nn.Embedding.from_pretrained(weights, freeze=False, padding_idx=padding_idx)
