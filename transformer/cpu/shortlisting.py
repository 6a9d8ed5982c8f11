"""Give a network's head a new shortlist for each batch. It depends on the step and the seed alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..pretrained.network import PretrainedNetwork
from ..protocol import IGNORED
from .loss import FusedHead
from .shortlist import frequencies_in, sample_of, shortlist_for, weighted_shortlist_for


def shortlister_for(network: nn.Module, every_target: np.ndarray, seed: int) -> Callable[[Tensor, int], None]:
    """The function to call with each step's targets and its number."""
    head: Any
    numbered: Callable[[Tensor], Tensor]
    if isinstance(network, PretrainedNetwork):
        head, choose, numbered = network.head, weighted_shortlist_for, network.head_targets
        vocabulary = network.shape.vocabulary
    else:
        head = next(each for each in network.modules() if isinstance(each, FusedHead))
        choose, numbered, vocabulary = shortlist_for, torch.as_tensor, head.output.out_features
    frequencies = frequencies_in(numbered(sample_of(every_target)), vocabulary)

    def prepare(targets: Tensor, step: int) -> None:
        random = np.random.default_rng([seed, step])
        head.shortlist = choose(numbered(targets[targets != IGNORED]), frequencies, random)

    return prepare
