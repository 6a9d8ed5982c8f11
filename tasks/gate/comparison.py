"""Two models' scores on the same texts, with an interval for their difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..corpus.splits import FEWEST_TESTS
from ..metrics.tally import BITS_PER_BYTE, Metric, Tally, interval
from ..metrics.wording import counted


@dataclass(frozen=True)
class Texts:
    """What is behind the rows of a tally."""

    ids: Sequence[str]
    """Of each row's document or pair. A document that was cut into passages has several rows."""
    unit: str = "document"
    held_out: bool = True
    are_parts: bool = False
    """Whether these are only parts of documents: the rest was trained on, or would be costly to score."""

    def __getitem__(self, places: Sequence[int]) -> Texts:
        return Texts([self.ids[place] for place in places], self.unit, self.held_out, self.are_parts)

    @property
    def count(self) -> int:
        return len(set(self.ids)) if self.unit == "document" else len(self.ids)

    def __str__(self) -> str:
        if not self.held_out:
            return f"{counted(self.count, f'training {self.unit}')} (none is held out)"
        only = "only " if self.count < FEWEST_TESTS else ""
        if self.are_parts or self.count < len(self.ids):
            return f"{counted(len(self.ids), 'unseen passage')} of {only}{counted(self.count, self.unit)}"
        return only + counted(self.count, f"unseen {self.unit}")


@dataclass(frozen=True)
class Comparison:
    candidate: float
    rival: float
    interval: tuple[float, float]
    """Of the difference."""
    texts: Texts
    metric: Metric = BITS_PER_BYTE

    @classmethod
    def of(cls, candidate: Tally, rival: Tally, texts: Texts) -> Self:
        """With a 95% interval from resampling the texts, the same ones for both."""
        if FEWEST_TESTS <= texts.count < len(candidate):  # passages of one document are not independent
            candidate, rival = (each.summed_by(np.array(texts.ids)) for each in (candidate, rival))
        differences = candidate.resampled() - rival.resampled()
        return cls(candidate.score, rival.score, interval(differences), texts, rival.metric)

    @property
    def difference(self) -> float:
        return self.candidate - self.rival

    @property
    def deficit(self) -> float:
        """Negative if the candidate is the better."""
        return -self.difference if self.metric.higher_is_better else self.difference

    def is_tie(self, tolerance: float) -> bool:
        low, high = self.interval
        return low <= 0 <= high or abs(self.difference) <= tolerance * self.rival

    @property
    def scores(self) -> str:
        return f"{self.metric.format(self.candidate)} against {self.metric.format(self.rival)}"

    def __str__(self) -> str:
        show, (low, high) = self.metric.format, self.interval
        return (
            f"{self.scores} {self.metric.name} on {self.texts} "
            f"(difference {show(self.difference, '+')}, 95% interval {show(low, '+')} to {show(high, '+')})"
        )
