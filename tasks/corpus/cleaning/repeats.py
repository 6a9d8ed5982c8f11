"""Remove what a transcript repeats wholesale, such as a speech that was pasted in twice.

A refrain is short, and stays. Only a long unbroken run of sentences that were said before goes.
"""

import re
from itertools import groupby

import numpy as np

from ..fingerprints import SHINGLE_BYTES, shingles
from ..hashing import letters

AFTER_A_SENTENCE = re.compile(r"(?<=[.!?\n])(?=\s*\w)")
REFRAIN_LETTERS = 100  # a repeat shorter than this always stays
PASSAGE_LETTERS = 1000  # an exact repeat this long always goes
LONGEST_TRANSCRIPT = 4_000_000  # characters; the search takes 50 bytes for each
DOUBLED_SHARE = 1 / 3  # with this much repeated, the text is there twice


def without_repeats(text: str) -> str:
    if len(text) > LONGEST_TRANSCRIPT:
        return text
    hashes = shingles(text)
    repeats = np.count_nonzero(np.diff(np.sort(hashes)) == 0)
    if repeats <= REFRAIN_LETTERS - SHINGLE_BYTES:
        return text

    # A second copy may be another edition, whose small differences break it into short runs.
    doubled = repeats >= DOUBLED_SHARE * len(hashes)
    new_share, shortest_run = (0.5, REFRAIN_LETTERS) if doubled else (0.0, PASSAGE_LETTERS)

    sentences = AFTER_A_SENTENCE.split(text)
    ends = np.cumsum([len(letters(sentence)) for sentence in sentences])
    said_before = [
        is_new.sum() <= min(new_share * len(is_new), SHINGLE_BYTES)
        for is_new in np.split(_new_letters(hashes), ends[:-1])
    ]

    passages = [""]
    for repeated, run in groupby(zip(said_before, sentences, strict=True), key=lambda pair: pair[0]):
        passage = "".join(sentence for _, sentence in run)
        if repeated and len(letters(passage)) >= shortest_run:
            passages.append("")
        else:
            passages[-1] += passage
    return "\n\n".join(filter(None, map(str.strip, passages))) if len(passages) > 1 else text


def _new_letters(hashes: np.ndarray) -> np.ndarray:
    """For each letter, whether it lies in no shingle that came earlier too."""
    seen_before = np.ones(len(hashes))
    seen_before[np.unique(hashes, return_index=True)[1]] = 0
    return np.convolve(seen_before, np.ones(SHINGLE_BYTES)) == 0
