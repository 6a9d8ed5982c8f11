"""A score kept as counts for each example, so that examples can be left out or resampled."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace

import numpy as np

RESAMPLES = 2000


@dataclass(frozen=True)
class Metric:
    name: str
    key: str = ""
    """Its name among a run's metrics."""
    of_totals: Callable[[np.ndarray], float] = lambda totals: totals[0] / totals[1]
    """From the counts, summed over the examples, to the score."""
    higher_is_better: bool = True
    digits: int = 2

    def format(self, score: float, sign: str = "") -> str:
        return f"{score:{sign}.{self.digits}f}"


BITS_PER_BYTE = Metric("bits per byte", "bits_per_byte", higher_is_better=False, digits=4)
BLEU, CHRF = Metric("BLEU", "bleu"), Metric("chrF", "chrf")
HEADLINE_METRICS = (BITS_PER_BYTE, BLEU, CHRF)


def deciding_metric(scores: Container[str]) -> Metric:
    """The one that picks between two models that have these scores."""
    return next(metric for metric in (BITS_PER_BYTE, CHRF) if metric.key in scores)


@dataclass(frozen=True)
class Tally:
    metric: Metric
    counts: np.ndarray
    """(examples, counts)"""

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, examples: list[int]) -> Tally:
        return replace(self, counts=self.counts[examples])

    def summed_by(self, groups: np.ndarray) -> Tally:
        """With a row for each group."""
        names, places = np.unique(groups, return_inverse=True)
        counts = np.zeros((len(names), self.counts.shape[1]))
        np.add.at(counts, places, self.counts)
        return replace(self, counts=counts)

    @property
    def score(self) -> float:
        return float(self.metric.of_totals(self.counts.sum(axis=0)))

    def resampled(self) -> np.ndarray:
        """The score of each bootstrap sample. Tallies of one length get the same samples."""
        return np.array([self.metric.of_totals(times @ self.counts) for times in _resamples(len(self))])


def mean_of(name: str, values: list[float]) -> Tally:
    return Tally(Metric(name, digits=3), np.column_stack([values, np.ones(len(values))]))


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return float(low), float(high)


def _resamples(count: int) -> Iterator[np.ndarray]:
    """How many times each example is drawn."""
    random = np.random.default_rng(0)
    return (np.bincount(random.integers(count, size=count), minlength=count).astype(float) for _ in range(RESAMPLES))
