"""Normalization brings every token's vector to one scale, which keeps training stable."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..config import ModelConfig


class RMSNorm(nn.Module):
    """x / √mean(x²), optionally times a learnt factor for each feature (Zhang and Sennrich 2019)."""

    def __init__(self, width: int, learnt_scale: bool = False) -> None:
        super().__init__()
        self.width = width
        self.weight = nn.Parameter(torch.ones(width)) if learnt_scale else None

    def forward(self, x: Tensor) -> Tensor:
        x = self.normalize(x)
        return x if self.weight is None else x * self.weight.to(x.dtype)

    def normalize(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, (self.width,), eps=1e-6)


def norm(config: ModelConfig) -> nn.Module:
    """The design's norm. LayerNorm also subtracts the mean, and learns a scale and a shift."""
    return RMSNorm(config.width) if config.design.norm == "rms" else nn.LayerNorm(config.width)
