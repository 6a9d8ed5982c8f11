"""Attention: each token gathers from the tokens that it finds relevant."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .cache import KVCache
from .config import ModelConfig
from .positions import rotate


def attention(queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
    """softmax(Q Kᵀ / √d) V, over the keys that are `visible` to each query (Vaswani et al. 2017)."""
    scores = (queries / math.sqrt(queries.size(-1))) @ keys.mT
    weights = scores.masked_fill(~visible, -math.inf).softmax(dim=-1)
    return weights @ values


def causal_mask(queries: int, keys: int, device: torch.device) -> Tensor:
    """Each query sees the keys up to its own. The queries belong to the last of the keys' tokens."""
    return torch.ones(queries, keys, dtype=torch.bool, device=device).tril(keys - queries)


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """`attention` under the causal mask, by the fastest route."""
    new, total = queries.size(-2), keys.size(-2)
    # torch's fused kernel is the same formula, and is faster but for short bfloat16 rows on a CPU.
    if new in (1, total) and not (queries.is_cpu and values.dtype == torch.bfloat16 and total <= 256):
        return F.scaled_dot_product_attention(queries, keys, values, is_causal=new > 1)
    return attention(queries, keys, values, causal_mask(new, total, queries.device))


class Attention(nn.Module):
    """Several heads attend side by side, each in its own slice of the width."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.query_key_value = nn.Linear(config.width, 3 * config.width, bias=config.classic)
        # Normalised queries and keys keep the softmax from saturating at a high learning rate.
        head_norm = nn.Identity if config.classic else nn.RMSNorm
        self.query_norm = head_norm(config.width // config.heads, eps=1e-6)
        self.key_norm = head_norm(config.width // config.heads, eps=1e-6, elementwise_affine=False)
        self.output = nn.Linear(config.width, config.width, bias=config.classic)

    def forward(self, x: Tensor, rotation: Tensor | None, cache: KVCache | None = None) -> Tensor:
        # (batch, tokens, width) -> three of (batch, heads, tokens, head width)
        projected = self.query_key_value(x).unflatten(-1, (3, self.heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        queries, keys = self.query_norm(queries.float()), self.key_norm(keys.float())
        if rotation is not None:
            queries, keys = rotate(queries, rotation), rotate(keys, rotation)
        if cache:
            keys, values = cache.extend(self, keys, values)
        gathered = causal_attention(queries, keys, values)
        return self.output(gathered.transpose(1, 2).flatten(2))
