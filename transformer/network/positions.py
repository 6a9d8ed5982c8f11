"""Attention by itself ignores the order of the tokens. Position encodings tell it where each token is."""

import torch
from torch import Tensor


def cos_and_sin(length: int, width: int) -> Tensor:
    """(2, length, width / 2): the cosine and sine of each position, at ever slower frequencies."""
    frequencies = 10_000 ** -(torch.arange(0, width, 2) / width)
    angles = torch.outer(torch.arange(length), frequencies)
    return torch.stack([angles.cos(), angles.sin()])


def sinusoids(length: int, width: int) -> Tensor:
    """(length, width): a fixed vector to add for each position, sines and cosines in turn (Vaswani et al. 2017)."""
    cos, sin = cos_and_sin(length, width)
    return torch.stack([sin, cos], dim=-1).flatten(1)


def rotations(length: int, width: int) -> Tensor:
    """(2, length, width): the cosines and the signed sines that `rotate` multiplies by."""
    cos, sin = cos_and_sin(length, width)
    return torch.stack([torch.cat([cos, cos], dim=-1), torch.cat([-sin, sin], dim=-1)])


def rotate(x: Tensor, rotation: Tensor) -> Tensor:
    """Rotary position embedding (RoPE: Su et al. 2021).

    Each feature a of the first half is paired with a feature b of the second. The pair is rotated by an angle that
    grows with the position, to (a cos - b sin, b cos + a sin). The dot product of a rotated query and a rotated key
    then depends only on how far apart they are.
    """
    cos, sin = rotation.to(x.dtype)
    # addcmul(p, q, r) is p + q r. Rolling by half the width puts each feature's partner in its place.
    return torch.addcmul(x * cos, x.roll(int(x.size(-1)) // 2, dims=-1), sin)
