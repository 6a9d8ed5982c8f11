"""What sets junk apart from a corpus of documents: its spelling, the order of its words, or its repeats."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .ngrams import NGrams, byte_trigrams, bytes_of, words_of

SLICES, SLICE_CHARACTERS = 3, 2000  # of a long document, from its start to its end
FEWEST_WORDS = 25  # for their order to say anything
# Each limit is a multiple of the edge of the corpus's own range. Speeches from two centuries later stay inside all.
MOST_BITS, LEAST_ORDER, LEAST_NOVELTY = 1.75, 0.3, 0.4
CLEAR_ORDER = 0.3  # bits a word; under this the corpus is too small, or too much like a list, to judge word order


class Measures(NamedTuple):
    bits: np.ndarray
    """For each byte."""
    order: np.ndarray
    """How many more bits each word costs when the text is read backwards. It hardly depends on the subject."""
    novelty: np.ndarray
    """The share of its size that is left after compression."""


def sample_of(texts: tuple[str, ...]) -> tuple[str, ...]:
    (text,) = texts
    if len(text) <= SLICES * SLICE_CHARACTERS:
        return texts
    starts = np.linspace(0, len(text) - SLICE_CHARACTERS, SLICES).astype(int)
    return ("\n".join(text[start : start + SLICE_CHARACTERS] for start in starts),)


class DocumentProfile:
    def __init__(self, learnt: Sequence[tuple[str, ...]], held_out: Sequence[tuple[str, ...]], doubt: float) -> None:
        """The range is that of the `held_out` documents, less the share `doubt` at its edge."""
        self.spelling = byte_trigrams([text for (text,) in learnt])
        self.wording = NGrams([words_of(text) for (text,) in learnt], order=2, alphabet=100_000, prior=30)
        usual = self._measure(held_out)
        orders = usual.order[np.isfinite(usual.order)]
        order = np.quantile(orders, doubt) if len(orders) else 0
        self.most_bits = MOST_BITS * np.quantile(usual.bits, 1 - doubt)
        self.least_order = LEAST_ORDER * order if order > CLEAR_ORDER else -np.inf
        # Longer texts compress better, so a corpus of short ones must not set this limit too high.
        self.least_novelty = LEAST_NOVELTY * min(0.5, np.quantile(usual.novelty, doubt))

    def faults(self, samples: Sequence[tuple[str, ...]]) -> list[str]:
        found = self._measure(samples)
        faults = {
            "it is in another language or spelling, or is not prose": found.bits > self.most_bits,
            "it repeats itself": found.novelty < self.least_novelty,
            "its words do not follow each other as the corpus's do": found.order < self.least_order,
        }
        return np.select(list(faults.values()), list(faults), "").tolist()

    def _measure(self, samples: Sequence[tuple[str, ...]]) -> Measures:
        data, words = [bytes_of(text) for (text,) in samples], [words_of(text) for (text,) in samples]
        counts, starts = np.array([len(each) for each in words]), [each[:SLICE_CHARACTERS].tobytes() for each in data]
        order = (self.wording.bits([each[::-1] for each in words]) - self.wording.bits(words)) / (counts + 1)
        return Measures(
            self.spelling.bits_per_byte(data),
            np.where(counts >= FEWEST_WORDS, order, np.inf),
            np.array([len(zlib.compress(each)) / len(each) for each in starts]),
        )
