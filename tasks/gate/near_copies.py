"""Find test texts that only one of two models has all but read. A changed word hides a copy from the fingerprints."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import numpy as np

from ..corpus.contents import Contents
from ..corpus.fingerprints import MULTIPLIER, Hashes, union
from ..corpus.splits import TRAIN
from ..corpus.text_folder import TextFolder
from .record import Record
from .screening.ngrams import words_of

ADVANTAGE = 0.35  # the share of a text's word trigrams that one model has met in one place, beyond the other
STOCK_PHRASE = 8  # a trigram that more test texts have says nothing about any of them
AT_ONCE = 200


def one_sided(tests: Sequence[str], text: TextFolder, champion: Record) -> np.ndarray:
    """Whether each is much nearer to a training text of one model than to any of the other's.

    A corpus of templates is near to all of its test texts, and favours neither model.
    """
    if not champion.contents:
        return np.zeros(len(tests), bool)
    index = _Index(tests)
    ours = index.nearest(_training(text, champion.contents, is_shared=False))
    theirs = index.nearest(_training(champion.text, text.contents, is_shared=False) if champion.text else ())
    if abs(ours - theirs).max() < ADVANTAGE:
        return np.zeros(len(tests), bool)
    shared = index.nearest(_training(text, champion.contents, is_shared=True))
    is_known = bool(champion.text or shared.any())  # or nothing at all is known of the champion's side
    return (abs(np.maximum(ours, shared) - np.maximum(theirs, shared)) >= ADVANTAGE) & is_known


def _training(text: TextFolder, other: Contents, is_shared: bool) -> Iterator[str]:
    """Those that the other model has learnt too, or those that it has not."""
    for batch in text.batches(TRAIN):
        rows = batch.filter(other.has_learnt(batch["id"].to_pylist()) == is_shared).to_pylist()
        yield from (row["text"] if "text" in row else f"{row['source']} {row['target']}" for row in rows)


def _trigrams(texts: Sequence[str]) -> tuple[Hashes, np.ndarray]:
    """Each text's distinct ones, and the place of the text that each is from."""
    words = (words_of(text).astype(np.uint64) for text in texts)
    each = [union([(one[:-2] * MULTIPLIER + one[1:-1]) * MULTIPLIER + one[2:]]) for one in words]
    return np.concatenate(each), np.repeat(np.arange(len(each)), [len(one) for one in each])


class _Index:
    def __init__(self, tests: Sequence[str]) -> None:
        hashes, owners = _trigrams(tests)
        _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        telling = np.flatnonzero(counts[places] <= STOCK_PHRASE)
        order = telling[np.argsort(hashes[telling])]
        self.hashes, self.owners = hashes[order], owners[order]
        self.sizes = np.bincount(self.owners, minlength=len(tests))

    def nearest(self, texts: Iterable[str]) -> np.ndarray:
        """For each test text, the largest share of its trigrams that any one of these has."""
        most = np.zeros(len(self.sizes))
        for some in batched(texts, AT_ONCE, strict=False):
            hashes, holders = _trigrams(some)
            starts, ends = self.hashes.searchsorted(hashes), self.hashes.searchsorted(hashes, side="right")
            found, offsets = np.nonzero(np.arange(STOCK_PHRASE) < (ends - starts)[:, None])
            meetings, counts = np.unique(
                self.owners[starts[found] + offsets] * AT_ONCE + holders[found], return_counts=True
            )
            np.maximum.at(most, meetings // AT_ONCE, counts)
        return most / np.maximum(1, self.sizes)
