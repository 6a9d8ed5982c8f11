"""Train against part of the vocabulary (sampled softmax: Jean et al. 2015).

The output layer is most of a small network's work, and most of that goes on tokens that a batch does not hold.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

NEGATIVE_SHARE = 0.03  # of the vocabulary: negative samples, listed beside a batch's own targets
MULTIPLE = 64  # few lengths, because each new shape of matrix costs time
TYPICAL_SHORTLIST = 1000


class Shortlist(NamedTuple):
    tokens: Tensor
    """In rising order."""
    inclusion: Tensor
    """Each token's probability of being listed. In the softmax, one with a tenth counts ten times."""


def frequencies_in(tokens: np.ndarray, vocabulary: int) -> Tensor:
    """Each token's share, in a few million from all over the corpus."""
    sample = tokens[:: 1 + len(tokens) // 5_000_000]
    return torch.from_numpy(np.bincount(sample, minlength=vocabulary) / len(sample)).float()


def shortlist_for(targets: Tensor, frequencies: Tensor, random: np.random.Generator) -> Shortlist:
    """All the `targets`, and a few other tokens."""
    vocabulary, priorities = len(frequencies), random.random(len(frequencies))
    priorities[targets.numpy()] = -1
    own = int((priorities < 0).sum())
    length = min(vocabulary, (int(own + NEGATIVE_SHARE * vocabulary) // MULTIPLE + 1) * MULTIPLE)
    tokens = torch.from_numpy(np.sort(priorities.argpartition(length - 1)[:length]))
    not_a_target = (1 - frequencies[tokens]) ** len(targets)
    not_sampled = (vocabulary - length) / max(1, vocabulary - own)
    return Shortlist(tokens, 1 - not_a_target * not_sampled)
