"""Batch rows of similar length together, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence


def batches_by_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """The rows' indices, longest first, in batches that hold about this many tokens with their padding."""
    waiting = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    first = 0
    while first < len(waiting):
        size = max(1, tokens // max(1, lengths[waiting[first]]))
        yield waiting[first : first + size]
        first += size
