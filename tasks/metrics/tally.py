"""A score kept as counts for each example, so that examples can be left out or resampled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

RESAMPLES = 2000


@dataclass(frozen=True)
class Metric:
    name: str
    of_totals: Callable[[np.ndarray], float]
    """From the counts, summed over the examples, to the score."""
    higher_is_better: bool = True
    digits: int = 2


BITS_PER_BYTE = Metric("bits per byte", lambda totals: totals[0] / totals[1], higher_is_better=False, digits=4)


@dataclass(frozen=True)
class Tally:
    metric: Metric
    counts: np.ndarray
    """(examples, counts)"""

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, examples: list[int]) -> Tally:
        return replace(self, counts=self.counts[examples])

    @property
    def score(self) -> float:
        return float(self.metric.of_totals(self.counts.sum(axis=0)))

    def resampled(self) -> np.ndarray:
        """The score of each bootstrap sample. Tallies of one length get the same samples."""
        return np.array([self.metric.of_totals(times @ self.counts) for times in _resamples(len(self))])


def mean_of(name: str, values: list[float]) -> Tally:
    metric = Metric(name, lambda totals: totals[0] / totals[1], digits=3)
    return Tally(metric, np.column_stack([values, np.ones(len(values))]))


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)


def _resamples(count: int) -> Iterator[np.ndarray]:
    """How many times each example is drawn."""
    random = np.random.default_rng(0)
    return (np.bincount(random.integers(count, size=count), minlength=count).astype(float) for _ in range(RESAMPLES))
