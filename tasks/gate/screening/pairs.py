"""What sets a bad pair apart: its languages, its lengths, or a target that owes nothing to its source."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...corpus.hashing import letters
from .lexicon import Lexicon
from .ngrams import byte_trigrams, bytes_of, words_of

MOST_CHARACTERS = 1000  # of a sentence that are looked at
SLACK = 10  # bytes added to each length, so that a very short sentence is never far from anything
MOST_BITS = 2.1  # as a multiple of the edge of the corpus's own range
WRONG_LANGUAGE_BITS = 25  # by which the other side's language explains a sentence better than its own
LENGTH_RATIO, LENGTH_SPREADS = 2.5, 3  # a pair is unequal past this ratio, and past this multiple of the usual spread
UNRELATED_BITS = -5
FREE_TRANSLATIONS = 0.02  # the share of the doubtful pairs that may have as little in common as unrelated ones
NEIGHBOURS = 4  # on each side; when aligned files slip, every pair from there on is wrong
COPIED_LETTERS = 15  # a name or a number is its own translation


class Measures(NamedTuple):
    bits: np.ndarray
    """(2, pairs): for each byte of the source, and of the target."""
    wrong_language: np.ndarray
    """(2, pairs): the bits that the other side's language saves on each."""
    is_copied: np.ndarray
    length: np.ndarray
    """The logarithm of the target's over the source's."""
    evidence: np.ndarray


def sample_of(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Both are cut by the same share, which keeps the ratio of their lengths."""
    share = min(1, MOST_CHARACTERS / max(map(len, texts)))
    return tuple(text[: 1 + int(share * len(text))] for text in texts)


class PairProfile:
    def __init__(self, learnt: Sequence[tuple[str, ...]], held_out: Sequence[tuple[str, ...]], doubt: float) -> None:
        """The range is that of the `held_out` pairs, less the share `doubt` at its edge."""
        sides = list(zip(*learnt, strict=True))
        sources, targets = ([words_of(text) for text in side] for side in sides)
        self.spelling = [byte_trigrams(side) for side in sides]
        self.forwards, self.backwards = Lexicon(sources, targets), Lexicon(targets, sources)

        usual = self._measure(held_out)
        self.most_bits = MOST_BITS * np.quantile(usual.bits, 1 - doubt, axis=1, keepdims=True)
        self.most_wrong_language = WRONG_LANGUAGE_BITS + max(0, np.quantile(usual.wrong_language, 1 - doubt))
        self.copies_are_usual = usual.is_copied.mean() > doubt
        self.length = np.median(usual.length)
        spread = np.quantile(abs(usual.length - self.length), 1 - doubt)
        self.most_unequal = max(np.log(LENGTH_RATIO), LENGTH_SPREADS * spread)
        self.least_evidence = min(UNRELATED_BITS, np.quantile(usual.evidence, FREE_TRANSLATIONS * doubt))

    def faults(self, samples: Sequence[tuple[str, ...]]) -> list[str]:
        """The samples are in the source's order."""
        found = self._measure(samples)
        around = sliding_window_view(np.pad(found.evidence, NEIGHBOURS, "reflect"), 2 * NEIGHBOURS + 1)
        has_slipped = (found.evidence < 0) & (np.median(around, axis=1) < UNRELATED_BITS)
        is_in_other_language = found.wrong_language > self.most_wrong_language
        is_foreign = is_in_other_language | (found.bits > self.most_bits)
        faults = {
            "it is untranslated": found.is_copied & (not self.copies_are_usual),
            "its sides are swapped": is_in_other_language.all(axis=0),
            "a sentence is in another language, or is not prose": is_foreign.any(axis=0),
            "one sentence is far longer than the other": abs(found.length - self.length) > self.most_unequal,
            "its sentences do not translate each other": has_slipped | (found.evidence < self.least_evidence),
        }
        return np.select(list(faults.values()), list(faults), "").tolist()

    def _measure(self, samples: Sequence[tuple[str, ...]]) -> Measures:
        sides = list(zip(*samples, strict=True))
        data = [[bytes_of(text) for text in side] for side in sides]
        sources, targets = ([words_of(text) for text in side] for side in sides)
        lengths = SLACK + np.array([[len(each) for each in side] for side in data])
        own = np.array([model.bits(side) for model, side in zip(self.spelling, data, strict=True)])
        other = np.array([model.bits(side) for model, side in zip(self.spelling[::-1], data, strict=True)])
        keys = ((letters(source), letters(target)) for source, target in samples)
        return Measures(
            own / lengths,
            own - other,
            np.array([source == target and len(source) >= COPIED_LETTERS for source, target in keys]),
            np.log(lengths[1] / lengths[0]),
            self.forwards.evidence(sources, targets) + self.backwards.evidence(targets, sources),
        )
