"""The block that a Transformer stacks, and its parts other than attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .attention import Attention
from .cache import KVCache, previous
from .config import ModelConfig


def norm(config: ModelConfig) -> nn.Module:
    """x / rms(x): every token's vector at one scale."""
    return nn.RMSNorm(config.width, eps=1e-6, elementwise_affine=False)


class Embedding(nn.Module):
    """A vector for each token, plus one for the pair that it makes with the token before."""

    def __init__(self, config: ModelConfig, vocabulary: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, config.width)
        self.bigrams = nn.Embedding(config.bigrams, config.width) if config.bigrams else None

    def forward(self, tokens: Tensor, cache: KVCache | None = None) -> Tensor:
        x = self.tokens(tokens)
        if self.bigrams:
            # Pairs outnumber the rows, so they share them by a hash.
            pairs = previous(tokens, self, cache) * 27_191 + tokens * 36_313
            x = x + self.bigrams(pairs % self.bigrams.num_embeddings)
        return x


class TokenShift(nn.Module):
    """Mixes in a learnt share of the position before, which attention is slow to discover."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.full((config.width,), 0.3))

    def forward(self, x: Tensor, cache: KVCache | None = None) -> Tensor:
        return x.lerp(previous(x, self, cache), self.share)


class FeedForward(nn.Module):
    """Works on each token alone: widen, squared ReLU, narrow."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.widen = nn.Linear(config.width, config.feed_forward, bias=False)
        self.output = nn.Linear(config.feed_forward, config.width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.widen(x))
        return self.output(hidden * hidden)


class Block(nn.Module):
    """Attention moves information between tokens, then the feed-forward layer works on it.

    Each adds its result to `x`, so the gradient has a straight path to every layer.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention_norm = norm(config)
        self.attention_shift = TokenShift(config)
        self.attention = Attention(config)
        self.feed_forward_norm = norm(config)
        self.feed_forward_shift = TokenShift(config)
        self.feed_forward = FeedForward(config)
        self.dropout = nn.Dropout(config.dropout or 0.0)

    def forward(self, x: Tensor, rotation: Tensor, cache: KVCache | None = None) -> Tensor:
        inputs = self.attention_shift(self.attention_norm(x), cache)
        x = x + self.dropout(self.attention(inputs, rotation, cache))
        inputs = self.feed_forward_shift(self.feed_forward_norm(x), cache)
        return x + self.dropout(self.feed_forward(inputs))
