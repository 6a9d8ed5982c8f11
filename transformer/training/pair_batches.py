"""How pairs become batches."""

import numpy as np
import torch

from ..errors import require
from ..network.encoder_decoder import teacher_forced
from ..protocol import Batch
from ..tokens.pair_folder import SOURCES, Sentences
from ..tokens.pair_tokenizer import PAD
from .plan import Plan


def pair_lengths(sources: Sentences, targets: Sentences) -> np.ndarray:
    """The tokens in each pair's longest sentence."""
    return np.maximum(sources.lengths.reshape(len(SOURCES), -1).max(axis=0), targets.lengths)


class Pairs:
    """Examples for a translator. A batch holds pairs of about one length, so little of it is padding."""

    shapes_vary = True

    def __init__(self, sources: Sentences, targets: Sentences, plan: Plan) -> None:
        self.sources, self.targets, self.device, self.context = sources, targets, plan.device, plan.model.context
        self.every_target = targets.tokens
        self.usable = np.flatnonzero(pair_lengths(sources, targets) <= plan.model.context)
        require(len(self.usable), f"Every pair of a split is longer than context ({plan.model.context}). Raise it.")
        self.batch_size, self.seed, self.casual = plan.training.batch_size, plan.training.seed, plan.training.casual
        self.few_shapes = plan.training.precision == "bfloat16"
        self._epoch, self._batches = 0, self._shuffled(0)

    def batch(self, step: int) -> Batch:
        epoch, place = divmod(step, len(self._batches))
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled(epoch)
        return self._padded(self._batches[place])

    def sample(self, tokens: int) -> list[Batch]:
        every = max(1, self.targets.lengths[self.usable].sum() // tokens)
        return [self._padded(some) for some in self._buckets(self.usable[::every], jitter=0.0)]

    def _shuffled(self, epoch: int) -> list[np.ndarray]:
        random, count = np.random.default_rng([self.seed, epoch]), len(self.usable)
        variant = (random.random(count) < self.casual) * random.integers(1, len(SOURCES), count)
        # The jitter gives a pair other companions in each epoch.
        batches = self._buckets(self.usable + variant * len(self.targets.lengths), random.uniform(-1, 1, count))
        return [batches[place] for place in random.permutation(len(batches))]

    def _buckets(self, numbers: np.ndarray, jitter: np.ndarray | float) -> list[np.ndarray]:
        source_lengths, target_lengths = self.sources.lengths[numbers], self.targets.lengths.take(numbers, mode="wrap")
        # Sources grow and shrink in turn, so that a batch with two lengths of target has no jump in them.
        order = np.lexsort(((source_lengths + jitter) * (-1) ** target_lengths, target_lengths))
        return np.split(numbers[order], range(self.batch_size, len(numbers), self.batch_size))

    def _padded(self, numbers: np.ndarray) -> Batch:
        sides = self.sources.padded(numbers), self.targets.padded(numbers % len(self.targets.lengths))
        wider = (np.pad(side, ((0, 0), (0, self._extra_padding(side.shape[1]))), constant_values=PAD) for side in sides)
        # Only CUDA has taken its copy of a temporary array by the time that a non-blocking transfer returns.
        is_safe = self.device.startswith("cuda")
        return teacher_forced(*(torch.from_numpy(side).long().to(self.device, non_blocking=is_safe) for side in wider))

    def _extra_padding(self, length: int) -> int:
        """Padding up to one of a few lengths, because in bfloat16 each new shape costs the time of several steps."""
        if not self.few_shapes:
            return 0
        return min(-length % max(4, 2 ** length.bit_length() // 8), self.context - length)
