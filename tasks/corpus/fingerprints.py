"""Recognise a passage wherever it turns up, whatever its case, spacing and punctuation.

A shingle is the hash of 40 consecutive letters, about eight words. A text's fingerprint is the
shingles with the smallest hashes, one in 32, so equal passages give equal samples.

Registered models store fingerprints and splits derive from them: these hashes must never change.
"""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

SHINGLE_BYTES = 40
SAMPLED_BELOW = np.uint64(2**64 // 32)
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
TYPOGRAPHIC_PUNCTUATION = re.compile(rb"\xe2\x80.")  # U+2000 to U+203F: dashes, curly quotes


def letters(text: str) -> bytes:
    return TYPOGRAPHIC_PUNCTUATION.sub(b"", text.lower().encode()).translate(None, ASCII_PUNCTUATION)


def shingles(text: str) -> Hashes:
    """One hash for each position in the text's letters, and at least one."""
    data = letters(text).ljust(SHINGLE_BYTES)
    eight_bytes_from: Hashes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,)).copy()
    hashes = np.zeros(len(data) - SHINGLE_BYTES + 1, np.uint64)
    for offset in range(0, SHINGLE_BYTES, 8):
        hashes ^= eight_bytes_from[offset : offset + len(hashes)]
        hashes *= MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def fingerprint(text: str) -> Hashes:
    """A sorted sample of the text's shingles. The first is its min-hash."""
    hashes = shingles(text)
    return union([hashes[hashes <= max(SAMPLED_BELOW, hashes.min())]])


def union(fingerprints: Iterable[Hashes]) -> Hashes:
    hashes = np.sort(np.concatenate([np.empty(0, np.uint64), *fingerprints]))
    return np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))  # many times faster than np.unique


def share_found(hashes: Hashes, among: Hashes) -> float:
    """The share of `hashes` that the sorted array `among` holds."""
    return float(np.mean(among.take(among.searchsorted(hashes), mode="clip") == hashes)) if len(among) else 0.0
