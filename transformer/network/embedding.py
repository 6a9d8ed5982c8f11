"""The embedding gives each token its first vector: a sum of what it is, where it is, and who said it when."""

import torch
from torch import Tensor, nn

from ..config import ModelConfig
from .cache import KVCache, previous
from .positions import sinusoids


class Embedding(nn.Module):
    """Only the table of tokens is always there. Rotary positions add nothing here, because attention applies them."""

    positions: Tensor | None

    def __init__(self, config: ModelConfig, vocabulary: int, labels: int) -> None:
        super().__init__()
        # A tied table is the output layer too, where large weights would make the first logits large.
        scale, kind = 0.05 if config.design.tied else 1.0, config.design.positions
        self.tokens = _table(scale * torch.randn(vocabulary, config.width))
        self.bigrams = _table(torch.zeros(config.bigrams, config.width)) if config.bigrams else None
        # A label is a speaker or a period of years. Row 0 stands for "not given", and stays zero.
        self.labels = _table(torch.zeros(1 + labels, config.width), padding_idx=0) if labels else None
        if kind == "learned":
            self.positions = nn.Parameter(0.1 * scale * torch.randn(config.context, config.width))
        else:
            fixed = scale * sinusoids(config.context, config.width) if kind == "sinusoidal" else None
            self.register_buffer("positions", fixed, persistent=False)

    def forward(self, tokens: Tensor, labels: Tensor | None, positions: slice, cache: KVCache | None) -> Tensor:
        x = self.tokens(tokens)
        if self.positions is not None:
            x = x + self.positions[positions]
        if self.bigrams:
            # A bigram is a token together with the one before. There are too many for a row each, so a hash picks
            # the row. Its two factors are arbitrary.
            hashes = previous(tokens, self, cache) * 27_191 + tokens * 36_313
            x = x + self.bigrams(hashes % self.bigrams.num_embeddings)
        if self.labels and labels is not None:
            x = x + self.labels(labels).sum(dim=-2)
        return x


def _table(weights: Tensor, padding_idx: int | None = None) -> nn.Embedding:
    return nn.Embedding.from_pretrained(weights, freeze=False, padding_idx=padding_idx)
