"""Bring every token's vector to one scale."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig


class RMSNorm(nn.Module):
    """x / √mean(x²), and if `scaled`, a learnt factor for each feature (Zhang and Sennrich 2019)."""

    def __init__(self, config: ModelConfig, width: int, scaled: bool = False) -> None:
        super().__init__()
        self.width = width
        self.is_never_zero = (
            config.dropout or 0
        ) ** config.width < 1e-15  # or dropout could leave nothing to divide by
        self.weight = nn.Parameter(torch.ones(width)) if scaled else None

    def forward(self, x: Tensor) -> Tensor:
        if self.training and self.is_never_zero and x.is_cpu and not torch.compiler.is_compiling():
            # Weight normalisation is the same formula, and its gradient takes one pass on a CPU, not ten.
            rows = x.reshape(-1, self.width)
            x = torch._weight_norm(rows, rows.new_full((len(rows), 1), math.sqrt(self.width))).view(x.shape)
        else:
            x = F.rms_norm(x, (self.width,), eps=1e-6)
        return x if self.weight is None else x * self.weight.to(x.dtype)


def norm(config: ModelConfig) -> nn.Module:
    """LayerNorm also centres the vector, and learns a scale and a shift."""
    return nn.LayerNorm(config.width) if config.classic else RMSNorm(config, config.width)
