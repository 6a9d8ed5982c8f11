"""Decide which text is for training, for validation and for testing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from transformer.errors import require

SPLITS = TRAIN, VALIDATION, TEST = ("train", "validation", "test")  # earliest first
FEWEST_TESTS, ENOUGH_DOCUMENTS = 8, 40  # a corpus of this many documents holds out that many for testing
FEWEST_PAIRS = 20


@dataclass(frozen=True, kw_only=True)
class SplitConfig:
    """How much is held out. Each example's own text decides its side, so the shares are approximate."""

    validation: float = 0.05
    """Share that picks the best weights."""
    test: float = 0.05
    """Share that is kept for the scores and the gate. With both at 0, a list of phrases is learnt whole."""
    max_examples: int = 0
    """The most documents or pairs to train on, picked by their text and not their place. 0 sets no limit."""

    def __post_init__(self) -> None:
        require(
            (min(self.validation, self.test) > 0 or self.validation == self.test == 0)
            and self.validation + self.test <= 0.5,
            "validation and test must each be above 0, and together at most 0.5; or, for pairs, both 0",
        )
        require(self.max_examples >= 0, f"max_examples must be 0 or more, not {self.max_examples}")

    @property
    def holds_out(self) -> bool:
        return self.test > 0


def draws_from(digests: bytes) -> np.ndarray:
    """Numbers from 0 to 1 that look random, and are always the same for the same examples."""
    return np.frombuffer(digests, ">u8") / 2.0**64


def sides_for(draws: np.ndarray, config: SplitConfig) -> np.ndarray:
    """The place of each one's side in SPLITS."""
    return (draws < config.test + config.validation).astype(np.uint8) + (draws < config.test)


def together(own_sides: Sequence[str], overlaps: Iterable[tuple[int, int]]) -> list[str]:
    """Examples that overlap take the earliest side among them."""
    sides, links = [*own_sides], [*overlaps]
    while differing := [(a, b) for a, b in links if sides[a] != sides[b]]:
        for a, b in differing:
            sides[a] = sides[b] = min(sides[a], sides[b], key=SPLITS.index)
    return sides


def topped_up(sides: Sequence[str], spare: Sequence[int]) -> list[str]:
    """With enough documents for testing. `spare` has the places of those that may move there, best first."""
    lacking = FEWEST_TESTS - sides.count(TEST) if len(sides) >= ENOUGH_DOCUMENTS else 0
    moved = set([place for place in spare if sides[place] == TRAIN][: max(0, lacking)])
    return [TEST if place in moved else side for place, side in enumerate(sides)]


def over_the_cap(is_training: np.ndarray, draws: np.ndarray, config: SplitConfig) -> np.ndarray:
    """Whether to leave each out. A file's first lines would be no fair sample: Tatoeba's are the shortest."""
    is_surplus = np.zeros(len(draws), bool)
    if config.max_examples:
        training = np.flatnonzero(is_training)
        is_surplus[training[np.argsort(-draws[training], kind="stable")[config.max_examples :]]] = True
    return is_surplus


def divide(
    lengths: Sequence[int], sides: Sequence[str], overlapping: Sequence[bool], config: SplitConfig
) -> list[dict[str, tuple[int, int]]]:
    """Where each document's text is, by split: whole on its own side, if that leaves no split empty.

    With only a few documents, the ends of those for training stand in for an empty split.
    """
    require(config.holds_out, "A language model needs held-out text. Set validation and test above 0.")
    training_length = sum(length for length, side in zip(lengths, sides, strict=True) if side == TRAIN)
    if len(lengths) < 1 / min(config.validation, config.test) and training_length < sum(lengths) / 2:
        sides = [TRAIN] * len(lengths)
    validation = 0 if VALIDATION in sides else config.validation
    test = 0 if TEST in sides else config.test

    # The end of one document may be the start of another that overlaps it.
    training = [number for number, side in enumerate(sides) if side == TRAIN]
    to_cut = {number for number in training if not overlapping[number]} or set(training)
    return [
        _cut(length, validation, test) if number in to_cut else {side: (0, length)}
        for number, (length, side) in enumerate(zip(lengths, sides, strict=True))
    ]


def _cut(length: int, validation: float, test: float) -> dict[str, tuple[int, int]]:
    edges = 0, int(length * (1 - test - validation)), int(length * (1 - test)), length
    return {split: (start, end) for split, (start, end) in zip(SPLITS, pairwise(edges), strict=True) if start < end}
