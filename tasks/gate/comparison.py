"""Two models' scores on the same texts, with an interval for their difference."""

from dataclasses import dataclass
from typing import Self

from ..metrics.tally import BITS_PER_BYTE, Metric, Tally, interval


@dataclass(frozen=True)
class Comparison:
    candidate: float
    rival: float
    interval: tuple[float, float]
    """Of the difference."""
    examples: int
    metric: Metric = BITS_PER_BYTE
    held_out: bool = True

    @classmethod
    def of(cls, candidate: Tally, rival: Tally, held_out: bool = True) -> Self:
        """With a 95% interval from resampling examples, the same ones for both."""
        differences = candidate.resampled() - rival.resampled()
        return cls(candidate.score, rival.score, interval(differences), len(rival), rival.metric, held_out)

    @property
    def difference(self) -> float:
        return self.candidate - self.rival

    @property
    def deficit(self) -> float:
        """Negative if the candidate is the better."""
        return -self.difference if self.metric.higher_is_better else self.difference

    def __str__(self) -> str:
        show, (low, high) = self.metric.format, self.interval
        texts = "unseen texts" if self.held_out else "training texts (none is held out)"
        return (
            f"{show(self.candidate)} against {show(self.rival)} {self.metric.name} on {self.examples:,} {texts} "
            f"(difference {show(self.difference, '+')}, 95% interval {show(low, '+')} to {show(high, '+')})"
        )
