"""Train against part of the vocabulary (sampled softmax: Jean et al. 2015).

The output layer is most of a small network's work, and most of that goes on tokens that a batch does not hold.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

NEGATIVE_SHARE = 0.03  # of the vocabulary: negative samples, listed beside a batch's own targets
MULTIPLE = 64  # few lengths, because each new shape of matrix costs time
TYPICAL_SHORTLIST = 1000
PRETRAINED_SHARE = 0.1  # of the vocabulary


class Shortlist(NamedTuple):
    tokens: Tensor
    """In rising order."""
    inclusion: Tensor
    """Each token's probability of being listed. In the softmax, one with a tenth counts ten times."""


def sample_of(tokens: np.ndarray) -> Tensor:
    """A few million, from all over the corpus."""
    return torch.from_numpy(tokens[:: 1 + len(tokens) // 5_000_000].astype(np.int64))


def frequencies_in(tokens: Tensor, vocabulary: int) -> Tensor:
    return (tokens.bincount(minlength=vocabulary).double() / len(tokens)).float()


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


def weighted_shortlist_for(targets: Tensor, frequencies: Tensor, random: np.random.Generator) -> Shortlist:
    """All the `targets`, and other tokens by the root of their frequency (priority sampling: Duffield et al. 2007).

    A pretrained model has small batches and sharp guesses, so its likely mistakes would seldom be listed by chance.
    """
    weights = (frequencies.double() + frequencies[frequencies > 0].min() / 2).sqrt()
    weights[targets] = math.inf
    length = int(weights.isinf().sum() + PRETRAINED_SHARE * len(weights)) // MULTIPLE * MULTIPLE + MULTIPLE
    if length >= len(weights):
        return Shortlist(torch.arange(len(weights)), torch.ones(len(weights)))
    priorities, best = (weights / (1 - torch.from_numpy(random.random(len(weights))))).topk(length + 1)
    tokens = best[:-1].sort().values
    return Shortlist(tokens, (weights[tokens] / priorities[-1]).clamp(max=1).float())
