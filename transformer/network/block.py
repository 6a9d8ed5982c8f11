"""The block that a Transformer stacks, and its parts other than attention."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig
from .attention import Attention, CrossAttention, Encoded
from .cache import KVCache, previous
from .norms import norm

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "squared_relu": lambda x: F.relu(x).square(),
    "relu": F.relu,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),  # as GPT-2 computes it
}


class Dropout(nn.Dropout):
    """In training, zeroes a random share of the activations, so that none can be relied on."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        # A CPU draws random numbers one by one, and slowly. So each serves four activations.
        draws = torch.randint(-(2**63), 2**63 - 1, (x.numel() // 4 + 1,)).view(torch.int16)
        return x * (draws[: x.numel()].view(x.shape) >= int((self.p - 0.5) * 2**16)).to(x.dtype).div_(1 - self.p)


class Inlet(nn.Module):
    """The way into a sub-layer: a norm and, in fast blocks, a learnt share of the position before.

    Attention could fetch the previous token by itself, but takes many steps to discover that.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm = norm(config)
        self.share = None if config.classic else nn.Parameter(torch.full((config.width,), 0.3))

    def forward(self, x: Tensor, cache: KVCache | None) -> Tensor:
        x = self.norm(x)
        return x if self.share is None else x.lerp(previous(x, self, cache), self.share)


class FeedForward(nn.Module):
    """Works on each token alone: widen, bend, narrow."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.widen = nn.Linear(config.width, config.feed_forward, bias=config.classic)
        self.activation = ACTIVATIONS[config.activation or ("gelu" if config.classic else "squared_relu")]
        self.output = nn.Linear(config.feed_forward, config.width, bias=config.classic)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.activation(self.widen(x)))


class Block(nn.Module):
    """Attention moves information between tokens, then the feed-forward layer works on it.

    Each adds its result to `x`, so the gradient has a straight path to every layer.
    With `cross`, attention to a source comes between the two.
    """

    def __init__(self, config: ModelConfig, cross: bool = False) -> None:
        super().__init__()
        self.attention_inlet = Inlet(config)
        self.attention = Attention(config)
        if cross:
            self.cross_attention_inlet = Inlet(config)
            self.cross_attention = CrossAttention(config)
        self.feed_forward_inlet = Inlet(config)
        self.feed_forward = FeedForward(config)
        self.dropout = Dropout(config.dropout or 0.0)

    def forward(
        self, x: Tensor, rotation: Tensor | None, cache: KVCache | None, visible: Tensor | None, source: Encoded | None
    ) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_inlet(x, cache), rotation, cache, visible))
        if source is not None:
            x = x + self.dropout(self.cross_attention(self.cross_attention_inlet(x, cache), source, cache))
        return x + self.dropout(self.feed_forward(self.feed_forward_inlet(x, cache)))
