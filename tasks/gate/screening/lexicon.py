"""Which words translate which: IBM Model 1, fitted by expectation maximization."""

from collections.abc import Sequence

import numpy as np

from ...corpus.fingerprints import MULTIPLIER
from .ngrams import TABLE_BITS, Symbols, slots

ROUNDS = 4
MOST_WORDS = 40  # of a sentence; the work grows with their square
UNALIGNED = 0.1  # the share of a translation's words that owe nothing to the source
PRIOR = 2  # a source word must be seen about this often before its translations are trusted


class Lexicon:
    def __init__(self, sources: Sequence[Symbols], targets: Sequence[Symbols]) -> None:
        links = _Links(sources, targets)
        self.frequency = _table(links.words) / max(1, len(links.words))
        chance = np.ones(len(links.pair))
        for _ in range(ROUNDS):
            share = chance / np.bincount(links.word, chance)[links.word]
            self.pair_counts, self.source_counts = _table(links.pair, share), _table(links.source, share)
            chance = self._chance(links)

    def evidence(self, sources: Sequence[Symbols], targets: Sequence[Symbols]) -> np.ndarray:
        """The bits that each source saves on its target. It is negative where they are unrelated."""
        links = _Links(sources, targets)
        alone = self.frequency[links.words]
        given_source = np.bincount(links.word, self._chance(links)) / np.bincount(links.word)
        # A word that the corpus never had is no evidence either way.
        ratio = np.divide(given_source, alone, out=np.ones(len(alone)), where=alone > 0)
        return np.bincount(links.sentence, np.log2(UNALIGNED + (1 - UNALIGNED) * ratio), len(targets))

    def _chance(self, links: _Links) -> np.ndarray:
        """Of each link's target word, given its source word."""
        seen, prior = self.source_counts[links.source], PRIOR * self.frequency[links.words][links.word]
        return (np.minimum(self.pair_counts[links.pair], seen) + prior) / (seen + PRIOR)


class _Links:
    """Every word of each target, beside every word of its source."""

    def __init__(self, sources: Sequence[Symbols], targets: Sequence[Symbols]) -> None:
        # Each source gets an empty word too, for the words that translate nothing.
        sources = [np.append(each[:MOST_WORDS], np.uint32(0)) for each in sources]
        targets = [each[:MOST_WORDS] for each in targets]
        lengths = np.array([len(each) for each in sources])
        self.sentence = np.repeat(np.arange(len(targets)), [len(each) for each in targets])
        self.word = np.repeat(np.arange(len(self.sentence)), lengths[self.sentence])

        first_link = np.cumsum(lengths[self.sentence]) - lengths[self.sentence]
        first_source_word = (np.cumsum(lengths) - lengths)[self.sentence]
        places = np.arange(len(self.word)) + (first_source_word - first_link)[self.word]
        source, target = np.concatenate(sources).astype(np.uint64)[places], np.concatenate(targets).astype(np.uint64)
        self.words, self.source = slots(target), slots(source)
        self.pair = slots((source * MULTIPLIER) ^ target[self.word])


def _table(places: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(places, weights, 2**TABLE_BITS).astype(np.float32)
