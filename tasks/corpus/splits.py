"""Decide which text is for training, for validation and for testing."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from transformer.errors import require

from .fingerprints import Hashes

SPLITS = TRAIN, VALIDATION, TEST = ("train", "validation", "test")  # earliest first


@dataclass(frozen=True, kw_only=True)
class SplitConfig:
    """How much is held out. Each document's own text decides its side, so the shares are approximate."""

    validation: float = 0.05
    """Share that picks the best weights."""
    test: float = 0.05
    """Share that is kept for the scores and the gate."""

    def __post_init__(self) -> None:
        require(
            min(self.validation, self.test) > 0 and self.validation + self.test <= 0.5,
            "validation and test must each be above 0, and together at most 0.5",
        )


def choose_sides(fingerprints: Sequence[Hashes], overlaps: Iterable[tuple[int, int]], config: SplitConfig) -> list[str]:
    """Each document's side. Those that overlap take the earliest side among them."""
    sides = [_own_side(hashes, config) for hashes in fingerprints]
    links = [*overlaps]
    while differing := [(a, b) for a, b in links if sides[a] != sides[b]]:
        for a, b in differing:
            sides[a] = sides[b] = min(sides[a], sides[b], key=SPLITS.index)
    return sides


def _own_side(fingerprint: Hashes, config: SplitConfig) -> str:
    # The min-hash survives small edits. It is small by nature, so hash it again to spread it out.
    draw = int.from_bytes(hashlib.sha256(str(fingerprint[0]).encode()).digest()[:8]) / 2**64
    return TEST if draw < config.test else VALIDATION if draw < config.test + config.validation else TRAIN


def divide(
    texts: Sequence[str], sides: Sequence[str], overlapping: Sequence[bool], config: SplitConfig
) -> list[dict[str, str]]:
    """Each document's text by split: whole on its own side, if that leaves no split empty.

    With only a few documents, the ends of those for training stand in for an empty split.
    """
    training_length = sum(len(text) for text, side in zip(texts, sides, strict=True) if side == TRAIN)
    if len(texts) < 1 / min(config.validation, config.test) and training_length < sum(map(len, texts)) / 2:
        sides = [TRAIN] * len(texts)
    validation = 0 if VALIDATION in sides else config.validation
    test = 0 if TEST in sides else config.test

    # The end of one document may be the start of another that overlaps it.
    training = [number for number, side in enumerate(sides) if side == TRAIN]
    to_cut = {number for number in training if not overlapping[number]} or set(training)
    return [
        _cut(text, validation, test) if number in to_cut else {side: text}
        for number, (text, side) in enumerate(zip(texts, sides, strict=True))
    ]


def _cut(text: str, validation: float, test: float) -> dict[str, str]:
    first, second = int(len(text) * (1 - test - validation)), int(len(text) * (1 - test))
    parts = {TRAIN: text[:first], VALIDATION: text[first:second], TEST: text[second:]}
    return {split: part for split, part in parts.items() if part}
