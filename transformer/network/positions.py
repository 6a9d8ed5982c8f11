"""Attention sees a set, not a sequence. Positions put the order back."""

import torch
from torch import Tensor


def waves(length: int, width: int) -> Tensor:
    """(2, length, width / 2): the cosine and sine of each position, at ever slower frequencies."""
    frequencies = 10_000 ** -(torch.arange(0, width, 2) / width)
    angles = torch.outer(torch.arange(length), frequencies)
    return torch.stack([angles.cos(), angles.sin()])


def sinusoids(length: int, width: int) -> Tensor:
    """(length, width): a fixed vector to add for each position, sines and cosines in turn (Vaswani et al. 2017)."""
    cos, sin = waves(length, width)
    return torch.stack([sin, cos], dim=-1).flatten(1)


def rotations(length: int, width: int) -> Tensor:
    """(2, length, width): what `rotate` multiplies each feature by, and its partner in the other half."""
    cos, sin = waves(length, width)
    return torch.stack([torch.cat([cos, cos], dim=-1), torch.cat([-sin, sin], dim=-1)])


def rotate(x: Tensor, rotation: Tensor) -> Tensor:
    """Turn pairs of features by their position's angles: (a, b) -> (a cos - b sin, b cos + a sin) (Su et al. 2021).

    The dot product of a turned query and a turned key depends only on how far apart they are.
    """
    cos, sin = rotation.to(x.dtype)
    return torch.addcmul(x * cos, x.roll(int(x.size(-1)) // 2, dims=-1), sin)
