"""Find the documents that share text, without comparing every pair."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .fingerprints import Hashes, fingerprint, share_found, shingles, union

OVERLAP = 0.2  # of the smaller document; stock phrases and short quotations stay under it


def overlapping_pairs(fingerprints: Sequence[Hashes]) -> Iterator[tuple[int, int]]:
    """Pairs (a, b) where b holds at least OVERLAP of a.

    This depends on the two documents alone, so a pair stays a pair however the corpus grows.
    """
    owners = np.repeat(np.arange(len(fingerprints)), [len(hashes) for hashes in fingerprints])
    every_hash = np.concatenate(fingerprints)
    order = np.argsort(every_hash)
    every_hash, owners = every_hash[order], owners[order]

    for a, hashes in enumerate(fingerprints):
        starts, ends = every_hash.searchsorted(hashes), every_hash.searchsorted(hashes, side="right")
        holders = ends - starts
        # A partner holds `needed` hashes, so it holds one outside the `needed - 1` commonest.
        # Skipping those keeps a footer that every document has from pairing them all.
        needed = math.ceil(OVERLAP * len(hashes))
        rarest = np.argsort(holders)[: len(hashes) - needed + 1]
        candidates = {int(b) for i in rarest[holders[rarest] > 1] for b in owners[starts[i] : ends[i]]}
        for b in sorted(candidates - {a}):
            if share_found(hashes, fingerprints[b]) >= OVERLAP:
                yield a, b


def is_copy(text: str, of: str) -> bool:
    """Whether `text` is another edition of the longer `of`, or adds next to nothing to it."""
    # On every shingle, because a sample is too coarse a reason to drop a short document.
    own, others = union([shingles(text)]), union([shingles(of)])
    return share_found(own, others) >= 0.95 or share_found(others, own) >= 0.8


def unseen(texts: Iterable[str], seen: Hashes) -> list[int]:
    """The places of the texts that do not overlap those whose fingerprints make up `seen`."""
    return [place for place, text in enumerate(texts) if share_found(fingerprint(text), seen) < OVERLAP]
