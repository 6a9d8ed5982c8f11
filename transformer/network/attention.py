"""Attention: each token gathers information from the tokens that it finds relevant."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig
from .cache import KVCache
from .norms import RMSNorm
from .positions import rotate


def attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """softmax(Q Kᵀ / √d) V (Vaswani et al. 2017). Each argument ends in (tokens, d).

    `mask` is True where a query may see a key. Without one, each query sees the keys up to its own.
    """
    if mask is None:
        mask = causal_mask(queries.size(-2), keys.size(-2), queries.device)
    scores = (queries / math.sqrt(queries.size(-1))) @ keys.mT
    # A hidden key gets a very low score. With -inf, a query that sees no key would give NaN.
    very_low = scores.new_tensor(torch.finfo(scores.dtype).min / 2)
    weights = (scores + ~mask * very_low).softmax(dim=-1)
    return weights @ values


def causal_mask(queries: int, keys: int, device: torch.device) -> Tensor:
    """(queries, keys): each query sees the keys up to its own. The queries are those of the last tokens."""
    return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)


def padding_mask(tokens: Tensor, padding: int) -> Tensor:
    """(batch, 1, 1, keys): every head and query sees all of its row but the padding."""
    return (tokens != padding)[:, None, None]


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    """The same as `attention`, by torch's kernel, which never holds all the weights in memory."""
    new, total = int(queries.size(-2)), int(keys.size(-2))
    if mask is None and 1 < new < total:  # torch's own causal mask would take the queries for the first tokens
        mask = causal_mask(new, total, queries.device)
    return F.scaled_dot_product_attention(queries, keys, values, mask, is_causal=mask is None and new > 1)


class MultiHeadAttention(nn.Module):
    """Several heads attend side by side, each in its own slice of the width."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads, self.head_width = config.heads, config.width // config.heads
        self.attend = fused_attention
        # Normalizing queries and keys keeps the softmax from saturating at a high learning rate.
        has_norms = config.design.query_key_norm
        self.query_norm = RMSNorm(self.head_width, learnt_scale=True) if has_norms else nn.Identity()
        self.key_norm = RMSNorm(self.head_width) if has_norms else nn.Identity()
        self.output = nn.Linear(config.width, config.width, bias=config.design.biases)

    def split_heads(self, projected: Tensor) -> tuple[Tensor, ...]:
        """From (batch, tokens, n * width) to n tensors of (batch, heads, tokens, head width)."""
        return projected.unflatten(-1, (-1, self.head_width)).transpose(1, 2).split(self.heads, dim=1)

    def merge_heads(self, attended: Tensor) -> Tensor:
        """Back to (batch, tokens, width), through a projection that mixes the heads."""
        return self.output(attended.transpose(1, 2).flatten(2))


class SelfAttention(MultiHeadAttention):
    """Queries, keys and values all come from the same tokens."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.query_key_value = nn.Linear(config.width, 3 * config.width, bias=config.design.biases)

    def forward(
        self, x: Tensor, rotation: Tensor | None, cache: KVCache | None = None, mask: Tensor | None = None
    ) -> Tensor:
        queries, keys, values = self.split_heads(self.query_key_value(x))
        queries, keys = self.query_norm(queries), self.key_norm(keys)
        if rotation is not None:
            queries, keys = rotate(queries, rotation), rotate(keys, rotation)
        if cache:
            keys, values = cache.extend(self, keys, values)
        return self.merge_heads(self.attend(queries, keys, values, mask))


class EncoderOutput(NamedTuple):
    """A vector for each token of a batch of sources, and the mask that hides their padding."""

    vectors: Tensor
    mask: Tensor


class CrossAttention(MultiHeadAttention):
    """Queries come from the translation so far, and keys and values from the source."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.query = nn.Linear(config.width, config.width, bias=config.design.biases)
        self.key_value = nn.Linear(config.width, 2 * config.width, bias=config.design.biases)

    def forward(self, x: Tensor, source: EncoderOutput, cache: KVCache | None = None) -> Tensor:
        # In beam search, several rows of `x` share a source. Their queries are put in one row, beside that source.
        (queries,) = self.split_heads(self.query(x).reshape(len(source.vectors), -1, x.size(-1)))
        keys, values = cache.of_source(self, lambda: self._project(source)) if cache else self._project(source)
        return self.merge_heads(self.attend(self.query_norm(queries), keys, values, source.mask)).reshape_as(x)

    def _project(self, source: EncoderOutput) -> tuple[Tensor, Tensor]:
        keys, values = self.split_heads(self.key_value(source.vectors))
        return self.key_norm(keys), values
