"""What a report says of a model beyond its scores. It is stored with the run."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ..corpus.fingerprints import SHINGLE_BYTES, found_in, shingles, union
from ..corpus.hashing import letters

FILTER_BITS = 22


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]
    """The first is the header."""
    note: str = ""


@dataclass(frozen=True)
class Breakdown:
    """A score for each of several groups of test examples."""

    title: str
    metric: str
    groups: list[str]
    scores: dict[str, list[float]]
    """Of each system."""
    is_ordered: bool = True


@dataclass(frozen=True)
class Findings:
    scores: Table
    breakdowns: list[Breakdown]
    examples: list[Table]
    copying: Table

    @classmethod
    def from_dict(cls, found: dict[str, Any]) -> Self:
        breakdowns = [Breakdown(**each) for each in found["breakdowns"]]
        examples = [Table(**each) for each in found["examples"]]
        return cls(Table(**found["scores"]), breakdowns, examples, Table(**found["copying"]))

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=1)


def copying(written: Sequence[str], real: Sequence[str], training: Iterable[str]) -> Table:
    """How much of what a model wrote is in its training text, beside the same for real text that it never saw."""
    hashes = [[shingles(text) for text in texts if len(letters(text)) >= SHINGLE_BYTES] for texts in (written, real)]
    copied = _also_in(union([*hashes[0], *hashes[1]]), training)
    rows = [["", "letters", "copied", "longest copy, in letters"]]
    for name, texts, own in zip(("written by the model", "real test text"), (written, real), hashes, strict=True):
        covered = [np.convolve(found_in(each, copied), np.ones(SHINGLE_BYTES)) > 0 for each in own]
        edges = np.flatnonzero(np.diff(np.concatenate([[False], *(np.append(each, False) for each in covered)])))
        runs, total = edges[1::2] - edges[::2], sum(len(letters(text)) for text in texts)
        rows.append([name, f"{total:,}", f"{runs.sum() / max(1, total):.1%}", f"{runs.max(initial=0):,}"])
    note = (
        f"A letter is copied if it is in a run of {SHINGLE_BYTES}, about eight words, that the training text has. "
        "Case, spacing and punctuation do not count. Real text shows how much stock phrases account for."
    )
    return Table("Copying", rows, note)


def _also_in(wanted: np.ndarray, texts: Iterable[str]) -> np.ndarray:
    # A table of the first bits rules out nearly every hash of the corpus, without a search.
    shift, may_be_wanted = np.uint64(64 - FILTER_BITS), np.zeros(2**FILTER_BITS, bool)
    may_be_wanted[wanted >> shift] = True
    likely = (hashes[may_be_wanted[(hashes >> shift).view(np.int64)]] for hashes in map(shingles, texts))
    return union(hashes[found_in(hashes, wanted)] for hashes in likely)
