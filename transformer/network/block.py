"""The block that a Transformer repeats, and its parts other than attention."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig
from .attention import CrossAttention, EncoderOutput, SelfAttention
from .cache import KVCache, previous
from .norms import norm


def swiglu(x: Tensor) -> Tensor:
    """The first half of the features are gates, which scale the second half (Shazeer 2020)."""
    gates, values = x.chunk(2, dim=-1)
    return F.silu(gates) * values


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "squared_relu": lambda x: F.relu(x).square(),
    "relu": F.relu,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),  # as GPT-2 computes it
    "swiglu": swiglu,
}


class FeedForward(nn.Module):
    """Projects each token's vector up, applies the activation, and projects it back down."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        features = 2 * config.feed_forward if config.design.is_gated else config.feed_forward
        self.up = nn.Linear(config.width, features, bias=config.design.biases)
        self.activation = ACTIVATIONS[config.design.activation]
        self.output = nn.Linear(config.feed_forward, config.width, bias=config.design.biases)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.activation(self.up(x)))


class TokenShift(nn.Module):
    """Mixes a learnt share of the previous token's vector into each token's (RWKV: Peng et al. 2023).

    Attention could fetch the previous token by itself, but takes many steps to discover that.
    In a design without token shift, the vectors pass through unchanged.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.share = nn.Parameter(torch.full((config.width,), 0.3)) if config.design.token_shift else None

    def forward(self, x: Tensor, cache: KVCache | None) -> Tensor:
        return x if self.share is None else x.lerp(previous(x, self, cache), self.share)


class Block(nn.Module):
    """Attention moves information between tokens, and the feed-forward layer then works on each token alone.

    Each reads a normalized copy of `x` and adds its result to `x`. These residual connections give the gradient a
    straight path to every layer. In a translator's decoder, attention to the source comes between the two.
    """

    def __init__(self, config: ModelConfig, cross_attention: bool = False) -> None:
        super().__init__()
        self.attention_norm, self.attention_shift = norm(config), TokenShift(config)
        self.attention = SelfAttention(config)
        if cross_attention:
            self.cross_attention_norm, self.cross_attention_shift = norm(config), TokenShift(config)
            self.cross_attention = CrossAttention(config)
        self.feed_forward_norm, self.feed_forward_shift = norm(config), TokenShift(config)
        self.feed_forward = FeedForward(config)
        self.dropout = nn.Dropout(config.dropout or 0.0)

    def forward(
        self,
        x: Tensor,
        rotation: Tensor | None = None,
        cache: KVCache | None = None,
        mask: Tensor | None = None,
        source: EncoderOutput | None = None,
    ) -> Tensor:
        normed = self.attention_shift(self.attention_norm(x), cache)
        x = x + self.dropout(self.attention(normed, rotation, cache, mask))
        if source is not None:
            normed = self.cross_attention_shift(self.cross_attention_norm(x), cache)
            x = x + self.dropout(self.cross_attention(normed, source, cache))
        normed = self.feed_forward_shift(self.feed_forward_norm(x), cache)
        return x + self.dropout(self.feed_forward(normed))
