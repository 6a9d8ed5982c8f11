"""A counting language model, over bytes or words. It is fitted in a fraction of a second, and needs no torch."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...corpus.fingerprints import MULTIPLIER

TABLE_BITS = 22
# Chinese, Japanese and Thai have no spaces, so each of their characters stands in for a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")

Symbols = np.ndarray


def bytes_of(text: str) -> Symbols:
    return np.frombuffer(text.encode(), np.uint8)


def words_of(text: str) -> Symbols:
    return np.array([zlib.crc32(word.encode()) for word in WORD.findall(text.lower())], np.uint32)


def slots(hashes: np.ndarray) -> np.ndarray:
    """Places in a table of counts. The few n-grams that share a place do no harm."""
    return ((hashes * MULTIPLIER) >> np.uint64(64 - TABLE_BITS)).view(np.int64)


class NGrams:
    """Each order's counts are smoothed towards the order below, as if by `prior` more observations."""

    def __init__(self, texts: Sequence[Symbols], order: int, alphabet: int, prior: float) -> None:
        self.order, self.alphabet, self.prior = order, alphabet, prior
        symbols = _joined(texts)
        self.total = len(symbols)
        self.counts = [np.bincount(each, minlength=2**TABLE_BITS).astype(np.float32) for each in self._ngrams(symbols)]

    def bits(self, texts: Sequence[Symbols]) -> np.ndarray:
        """What each text costs."""
        symbols = _joined(texts)
        probability, context = np.full(len(symbols), 1 / self.alphabet), np.full(len(symbols), self.total)
        for counts, ngrams in zip(self.counts, self._ngrams(symbols), strict=True):
            seen = counts[ngrams]
            probability = (np.minimum(seen, context) + self.prior * probability) / (context + self.prior)
            context = np.roll(seen, 1)
        owners = np.repeat(np.arange(len(texts)), [len(each) + 1 for each in texts])
        return np.bincount(owners, -np.log2(probability), len(texts))

    def bits_per_byte(self, texts: Sequence[Symbols]) -> np.ndarray:
        return self.bits(texts) / [len(each) + 1 for each in texts]

    def _ngrams(self, symbols: np.ndarray) -> Iterator[np.ndarray]:
        """For each order, the n-gram that ends at each symbol."""
        hashes = symbols
        for _ in range(self.order):
            yield slots(hashes)
            hashes = np.roll(hashes, 1) * MULTIPLIER
            hashes = (hashes ^ (hashes >> np.uint64(32))) + symbols


def byte_trigrams(texts: Iterable[str]) -> NGrams:
    """They know a language's spelling, and little of a corpus's subject."""
    return NGrams([bytes_of(text) for text in texts], order=3, alphabet=256, prior=5)


def _joined(texts: Iterable[Symbols]) -> np.ndarray:
    """Each text is followed by a symbol for its end."""
    end = np.zeros(1, np.uint8)
    return np.concatenate([end[:0], *(part for text in texts for part in (text, end))]).astype(np.uint64) + np.uint64(1)
