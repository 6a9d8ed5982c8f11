"""Attention: each token gathers from the tokens that it finds relevant."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig
from .cache import KVCache
from .norms import RMSNorm
from .positions import rotate


def attention(queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
    """softmax(Q Kᵀ / √d) V, over the keys that are `visible` to each query (Vaswani et al. 2017)."""
    scores = (queries / math.sqrt(queries.size(-1))) @ keys.mT
    # The lowest number rather than -inf, which would give NaN for a query that sees nothing.
    weights = (scores + ~visible * scores.new_tensor(torch.finfo(scores.dtype).min / 2)).softmax(dim=-1)
    return weights @ values


def causal_mask(queries: int, keys: int, device: torch.device) -> Tensor:
    """Each query sees the keys up to its own. The queries belong to the last of the keys' tokens."""
    return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)


def padding_mask(tokens: Tensor, padding: int) -> Tensor:
    """(batch, 1, 1, keys): every head and query sees all of its row but the padding."""
    return (tokens != padding)[:, None, None]


def fast_attention(queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None = None) -> Tensor:
    """`attention` by the fastest route. Without `visible`, the mask is causal."""
    new, total = int(queries.size(-2)), int(keys.size(-2))
    # torch's fused kernel is the same formula, and is faster but for short bfloat16 rows on a CPU.
    fused = not (queries.is_cpu and values.dtype == torch.bfloat16 and total <= 256)
    if fused and (visible is not None or new in (1, total)):
        return F.scaled_dot_product_attention(queries, keys, values, visible, is_causal=visible is None and new > 1)
    return attention(queries, keys, values, causal_mask(new, total, queries.device) if visible is None else visible)


class Heads(nn.Module):
    """Several heads attend side by side, each in its own slice of the width."""

    attend = staticmethod(fast_attention)  # `maps` puts the plain formula here, to watch it

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads, self.head_width = config.heads, config.width // config.heads
        # Normalised queries and keys keep the softmax from saturating at a high learning rate.
        self.query_norm = nn.Identity() if config.classic else RMSNorm(config, self.head_width, scaled=True)
        self.key_norm = nn.Identity() if config.classic else RMSNorm(config, self.head_width)
        self.output = nn.Linear(config.width, config.width, bias=config.classic)

    def split(self, projected: Tensor) -> tuple[Tensor, ...]:
        """(batch, tokens, n * width) -> n of (batch, heads, tokens, head width)"""
        return projected.unflatten(-1, (-1, self.head_width)).transpose(1, 2).split(self.heads, dim=1)

    def join(self, gathered: Tensor) -> Tensor:
        return self.output(gathered.transpose(1, 2).flatten(2))


class Attention(Heads):
    """Self-attention: queries, keys and values all come from the same tokens."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.query_key_value = nn.Linear(config.width, 3 * config.width, bias=config.classic)

    def forward(
        self, x: Tensor, rotation: Tensor | None, cache: KVCache | None = None, visible: Tensor | None = None
    ) -> Tensor:
        queries, keys, values = self.split(self.query_key_value(x))
        queries, keys = self.query_norm(queries), self.key_norm(keys)
        if rotation is not None:
            queries, keys = rotate(queries, rotation), rotate(keys, rotation)
        if cache:
            keys, values = cache.extend(self, keys, values)
        return self.join(self.attend(queries, keys, values, visible))


class Encoded(NamedTuple):
    """What an encoder made of a batch of sources."""

    vectors: Tensor
    visible: Tensor


class CrossAttention(Heads):
    """The translation so far asks, and the source answers."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.query = nn.Linear(config.width, config.width, bias=config.classic)
        self.key_value = nn.Linear(config.width, 2 * config.width, bias=config.classic)

    def forward(self, x: Tensor, source: Encoded, cache: KVCache | None = None) -> Tensor:
        # Beam search has several rows of `x` for a source. They become one row, so no source is copied.
        (queries,) = self.split(self.query(x).reshape(len(source.vectors), -1, x.size(-1)))
        keys, values = cache.once(self, lambda: self._answers(source)) if cache else self._answers(source)
        return self.join(self.attend(self.query_norm(queries), keys, values, source.visible)).reshape_as(x)

    def _answers(self, source: Encoded) -> tuple[Tensor, Tensor]:
        keys, values = self.split(self.key_value(source.vectors))
        return self.key_norm(keys), values
