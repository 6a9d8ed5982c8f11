"""Pairs as they are read, many at a time, and the split that their file gives them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...splits import TEST, TRAIN, VALIDATION

SPLIT_NAMES = {
    TRAIN: "train(ing|set)?",
    VALIDATION: "val|valid|validation|(news|newsdiscuss)?dev(set|elopment)?",
    TEST: "tst|(news|newsdiscuss|dev)?test(ing|set|b)?",
}


class Batch(NamedTuple):
    sources: Sequence[str]
    targets: Sequence[str]
    splits: Sequence[str] | str
    """That which the corpus itself gives each, or all of them. It is empty if there is none."""
    place: str
    """Such as "train.en, line". With a pair's number, it is that pair's origin."""
    numbers: Sequence[int]


@lru_cache(1000)
def split_named_in(name: str) -> str:
    """The last word that names one decides, as the file does in test_data/train.en."""
    for word in reversed(re.findall(r"[a-z]+", name.lower())):
        for split, names in SPLIT_NAMES.items():
            if re.fullmatch(names, word):
                return split
    return ""
