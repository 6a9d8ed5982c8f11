"""Recognise a passage wherever it turns up, whatever its case, spacing and punctuation.

A shingle is the hash of 40 consecutive letters, about eight words. A text's fingerprint is the
shingles with the smallest hashes, one in 32, so equal passages give equal samples.

Registered models store fingerprints and splits derive from them: these hashes must never change.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from transformer.tokens.tokenizer import stretches

from .hashing import letters, sentence_digests

Hashes = NDArray[np.uint64]

SHINGLE_BYTES = 40
SAMPLED_BELOW = np.uint64(2**64 // 32)
STRETCH_CHARACTERS = 100_000  # hashing takes 24 bytes a letter, so a long text goes a stretch at a time
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def shingles(text: str) -> Hashes:
    """One hash for each position in the text's letters, and at least one."""
    return _hashes(letters(text).ljust(SHINGLE_BYTES))


def _hashes(data: bytes) -> Hashes:
    eight_bytes_from: Hashes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,)).copy()
    hashes = np.zeros(len(data) - SHINGLE_BYTES + 1, np.uint64)
    for offset in range(0, SHINGLE_BYTES, 8):
        hashes ^= eight_bytes_from[offset : offset + len(hashes)]
        hashes *= MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def fingerprint(text: str) -> Hashes:
    """A sorted sample of the text's shingles. The first is its min-hash."""
    samples, data = [], b""
    for stretch in stretches(text, STRETCH_CHARACTERS):
        data = data[1 - SHINGLE_BYTES :] + letters(stretch)
        if len(data) >= SHINGLE_BYTES:
            hashes = _hashes(data)
            samples.append(hashes[hashes <= max(SAMPLED_BELOW, hashes.min())])
    sample = union(samples) if samples else shingles(text)
    return sample[sample <= max(SAMPLED_BELOW, sample[0])]


def sentence_hashes(pairs: Iterable[tuple[str, ...]]) -> Hashes:
    """(pairs, 2): of the source and the target, whatever their case, spacing and punctuation."""
    return np.frombuffer(sentence_digests([each for pair in pairs for each in pair]), "<u8").reshape(-1, 2)


def union(fingerprints: Iterable[Hashes]) -> Hashes:
    hashes = _sorted(fingerprints)
    return np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))  # many times faster than np.unique


def repeated(fingerprints: Iterable[Hashes]) -> Hashes:
    """The hashes that several of the fingerprints have, sorted."""
    hashes = _sorted(fingerprints)
    return union([hashes[1:][hashes[1:] == hashes[:-1]]])


def _sorted(fingerprints: Iterable[Hashes]) -> Hashes:
    hashes = np.concatenate([np.empty(0, np.uint64), *fingerprints])
    hashes.sort()
    return hashes


def found_in(hashes: Hashes, among: Hashes) -> NDArray[np.bool_]:
    """Whether the sorted array `among` holds each."""
    if not len(among):
        return np.zeros(hashes.shape, bool)
    return among.take(among.searchsorted(hashes), mode="clip") == hashes


def share_found(hashes: Hashes, among: Hashes) -> float:
    """The share of `hashes` that the sorted array `among` holds."""
    return float(found_in(hashes, among).mean())
