"""The hashes that ids, fingerprints and splits are made of. Stored models hold them: they must never change.

This file imports only the standard library, so that the processes that run it start quickly.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b, sha256
from itertools import pairwise
from json.encoder import encode_basestring_ascii as quoted

ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
ALL_BUT_LINE_FEEDS = ASCII_PUNCTUATION.replace(b"\n", b"")
TYPOGRAPHIC_PUNCTUATION = re.compile(rb"\xe2\x80.")  # U+2000 to U+203F: dashes, curly quotes
JAPANESE_MARKS = "。、！？「」\u3000\u00a0"
PAIRS_AT_ONCE = 200  # so few stay in the processor's cache, and are often all ASCII

Column = tuple[bytes, bytes]
"""Texts end to end in UTF-8, and their edges as 64-bit integers."""


def letters(text: str, unwanted: bytes = ASCII_PUNCTUATION) -> bytes:
    return TYPOGRAPHIC_PUNCTUATION.sub(b"", text.lower().encode()).translate(None, unwanted)


def digests(items: Iterable[bytes]) -> bytes:
    """Eight bytes for each."""
    whole = b"".join([sha256(item).digest() for item in items])
    return memoryview(whole).cast("Q")[::4].tobytes()


def pair_digests(pairs: Iterable[tuple[str, str]]) -> bytes:
    """Of each as a JSON array."""
    return digests([f"[{quoted(source)}, {quoted(target)}]".encode() for source, target in pairs])


def sentence_digests(sentences: Sequence[str]) -> bytes:
    """Eight bytes for each, whatever its case, spacing and punctuation."""
    # As one text with a sentence on each line, they take a few calls in all.
    text = "\n".join(sentences)
    if text.count("\n") >= len(sentences):
        text = "\n".join(sentence.replace("\n", " ") for sentence in sentences)
    for mark in JAPANESE_MARKS:
        text = text.replace(mark, "") if mark in text else text
    keys = letters(text, ALL_BUT_LINE_FEEDS).split(b"\n")
    start, hashes = blake2b(digest_size=8).copy, []  # a copy is quicker to make than a new one
    for key, sentence in zip(keys, sentences, strict=False):
        hashed = start()
        hashed.update(key or sentence.encode())
        hashes.append(hashed.digest())
    return b"".join(hashes)


def pair_keys(sources: Column, targets: Column) -> tuple[bytes, ...]:
    """The digests of the pairs, of their sources, of their targets, and for their draws."""
    parts = map(_keys, _texts(*sources), _texts(*targets), strict=True)
    return tuple(map(b"".join, zip(*parts, strict=True)))


def _texts(data: bytes, edges: bytes) -> Iterator[list[str]]:
    places = memoryview(edges).cast("q")
    for first in range(0, len(places) - 1, PAIRS_AT_ONCE):
        yield [data[start:end].decode() for start, end in pairwise(places[first : first + PAIRS_AT_ONCE + 1])]


def _keys(sources: list[str], targets: list[str]) -> tuple[bytes, ...]:
    first, second = sentence_digests(sources), sentence_digests(targets)
    # The smaller hash comes first, so that the direction changes nothing.
    both = zip(memoryview(first).cast("Q"), memoryview(second).cast("Q"), strict=True)
    draws = digests([b"[%d, %d]" % ((a, b) if a < b else (b, a)) for a, b in both])
    return pair_digests(zip(sources, targets, strict=True)), first, second, draws
