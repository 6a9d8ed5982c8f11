"""The parts of held-out documents that a language model is scored on."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from transformer.tokens.steering import Passage
from transformer.tokens.tokenizer import stretches

from ..corpus.splits import FEWEST_TESTS

PASSAGES = 10
SAMPLED_CHARACTERS = 2000  # in each passage of a sample


@dataclass(frozen=True)
class Excerpt(Passage):
    """A document, or a part of one."""

    id: str = ""

    @property
    def texts(self) -> tuple[str]:
        return (self.text,)


def enough_of(documents: list[Excerpt]) -> list[Excerpt]:
    """The documents, cut into equal passages if they are too few for a bootstrap."""
    if len(documents) >= FEWEST_TESTS:
        return documents
    length = max(1000, math.ceil(characters_in(documents) / PASSAGES))
    return [
        replace(each, text=each.text[start : start + length])
        for each in documents
        for start in range(0, len(each.text), length)
    ]


def sample_of(documents: list[Excerpt], characters: int) -> list[Excerpt]:
    """A passage from each document in turn, until there is this much text.

    A document's id picks its passages, so they stay the same as a corpus grows. Openings alone would flatter a model
    that has learnt how documents start.
    """

    def passages(document: Excerpt) -> list[Excerpt]:
        parts = [replace(document, text=part) for part in stretches(document.text, SAMPLED_CHARACTERS) if part]
        return random.Random(document.id).sample(parts, len(parts))

    sample: list[Excerpt] = []
    for passage in filter(None, chain.from_iterable(zip_longest(*map(passages, documents)))):
        sample.append(passage)
        characters -= len(passage.text)
        if characters <= 0 and len(sample) >= FEWEST_TESTS:
            break
    return sample


def characters_in(passages: Sequence[Passage]) -> int:
    return sum(len(each.text) for each in passages)
