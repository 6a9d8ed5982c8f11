"""Find the documents that share text, without comparing every pair."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .fingerprints import Hashes, fingerprint, found_in, repeated, share_found

OVERLAP = 0.2  # of the smaller document; stock phrases and short quotations stay under it
MOST_HOLDERS = 8  # of one passage, that a document is compared with
MOST_CANDIDATES = 32


def overlapping_pairs(fingerprints: Sequence[Hashes]) -> Iterator[tuple[int, int]]:
    """Pairs (a, b) where b holds at least OVERLAP of a.

    Where a crowd shares a passage, each is paired only with the first few. That links them all, in linear time.
    """
    common = repeated(fingerprints)
    shared = [hashes[found_in(hashes, common)] for hashes in fingerprints]
    owners = np.repeat(np.arange(len(shared)), [len(hashes) for hashes in shared])
    every_hash = np.concatenate(shared)
    order = np.argsort(every_hash, kind="stable")
    every_hash, owners = every_hash[order], owners[order]

    for a, hashes in enumerate(shared):
        needed = math.ceil(OVERLAP * len(fingerprints[a]))
        if len(hashes) < needed:
            continue
        starts, ends = every_hash.searchsorted(hashes), every_hash.searchsorted(hashes, side="right")
        places = starts[:, None] + np.arange(MOST_HOLDERS)
        candidates, counts = np.unique(owners[places[places < ends[:, None]]], return_counts=True)
        for b in sorted(candidates[np.argsort(-counts, kind="stable")[:MOST_CANDIDATES]].tolist()):
            if b != a and found_in(hashes, shared[b]).sum() >= needed:
                yield a, b


def is_copy(own: Hashes, original: Hashes) -> bool:
    """Whether a text is another edition of a longer one, or adds next to nothing to it."""
    return share_found(own, original) >= 0.95 or share_found(original, own) >= 0.8


def unseen(texts: Iterable[str], seen: Hashes) -> list[int]:
    """The places of the texts that do not overlap those whose fingerprints make up `seen`."""
    return [place for place, text in enumerate(texts) if share_found(fingerprint(text), seen) < OVERLAP]
