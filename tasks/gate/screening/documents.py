"""What sets junk apart from a corpus of documents: its spelling, the order of its words, or its repeats."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import batched, compress
from typing import NamedTuple

import numpy as np

from ...corpus.text_folder import Entry
from .ngrams import NGrams, byte_trigrams, bytes_of, words_of

SLICES, SLICE_CHARACTERS = 3, 2000  # of a long document, from its start to its end
FEWEST_DOCUMENTS, MOST_DOCUMENTS = 20, 400  # that a profile is made from
FEWEST_WORDS = 25  # for their order to say anything
# Each limit is a multiple of the edge of the corpus's own range. Speeches from two centuries later stay inside all.
MOST_BITS, LEAST_ORDER, LEAST_NOVELTY = 1.75, 0.3, 0.4
CLEAR_ORDER = 0.3  # bits a word; under this the corpus is too small, or too much like a list, to judge word order
NO_ORDER = 0.1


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
        self.wording = _word_bigrams(learnt)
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
        data = [bytes_of(text) for (text,) in samples]
        starts = [each[:SLICE_CHARACTERS].tobytes() for each in data]
        return Measures(
            self.spelling.bits_per_byte(data),
            _order(self.wording, samples),
            np.array([len(zlib.compress(each)) / len(each) for each in starts]),
        )


def noise_in(documents: Iterable[Entry]) -> dict[str, int]:
    """The ids and lengths of those whose words have no order that the others could teach."""
    rows = [(each.id, len(each.texts[0]), sample_of(each.texts)) for each in documents]
    halves, noise = (rows[::2], rows[1::2]), dict[str, int]()
    for half, others in zip(halves, halves[::-1], strict=True) if len(rows) >= FEWEST_DOCUMENTS else ():
        wording = _word_bigrams([sample for *_, sample in others[:: 1 + len(others) // MOST_DOCUMENTS]])
        for some in batched(half, MOST_DOCUMENTS, strict=False):
            is_noise = _order(wording, [sample for *_, sample in some]) < NO_ORDER
            noise |= {id: length for id, length, _ in compress(some, is_noise)}
    return noise


def _word_bigrams(samples: Sequence[tuple[str, ...]]) -> NGrams:
    return NGrams([words_of(text) for (text,) in samples], order=2, alphabet=100_000, prior=30)


def _order(wording: NGrams, samples: Sequence[tuple[str, ...]]) -> np.ndarray:
    words = [words_of(text) for (text,) in samples]
    counts = np.array([len(each) for each in words])
    order = (wording.bits([each[::-1] for each in words]) - wording.bits(words)) / (counts + 1)
    return np.where(counts >= FEWEST_WORDS, order, np.inf)
