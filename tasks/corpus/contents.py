"""Which documents or pairs a corpus has, and what people call them."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from .fingerprints import Hashes, found_in, union

NAME_CHARACTERS = 70
# Curly quotes set a name apart in a sentence, and a control character could steer a terminal.
UNSHOWN = str.maketrans("“”", '""') | dict.fromkeys([*range(32), *range(127, 160)], ord(" "))


def name_of(title: str, text: str) -> str:
    """Its title, or else its opening words."""
    words = " ".join((title or text[:500]).translate(UNSHOWN).split())
    return words if len(words) <= NAME_CHARACTERS else textwrap.wrap(words, NAME_CHARACTERS - 1)[0] + "…"


def as_hashes(ids: Iterable[str]) -> Hashes:
    return np.frombuffer(bytes.fromhex("".join(ids)), "<u8")


def sample_of(ids: Hashes, most: int) -> Hashes:
    """Those that come first as they are written, sorted. As a corpus grows, its sample changes little."""
    written = ids.byteswap()
    return np.sort((np.partition(written, most)[:most] if len(ids) > most else written).byteswap())


@dataclass(frozen=True)
class Contents:
    """The ids, sorted. An id is a hash of the exact text, so a run can keep these without keeping any of it."""

    FILE = "contents.npz"

    ids: Hashes
    learnt: Hashes
    """Those with a part in training or validation."""

    @classmethod
    def of(cls, ids: Iterable[str], learnt: Iterable[str]) -> Self:
        return cls(union([as_hashes(ids)]), union([as_hashes(learnt)]))

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as arrays:
            return cls(arrays["ids"], arrays["learnt"])

    def save(self, file: Path) -> None:
        np.savez(file, ids=self.ids, learnt=self.learnt)

    def holds(self, ids: Iterable[str]) -> np.ndarray:
        return found_in(as_hashes(ids), self.ids)

    def has_learnt(self, ids: Iterable[str]) -> np.ndarray:
        return found_in(as_hashes(ids), self.learnt)
