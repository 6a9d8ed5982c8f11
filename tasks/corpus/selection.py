"""What a run leaves out of a corpus for reasons that lie outside the source."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from transformer.errors import require

from .contents import Contents, as_hashes
from .fingerprints import Hashes, found_in, union
from .ledger import Drop, Ledger, visible_length

FORGOTTEN, RESERVED, OUTLIER = "forgotten", "evaluation text", "outlier"
SAME_TEXT = 0.5  # of either document; another edition or an excerpt is past this, and a quotation is not


class Example(Protocol):
    """A document or a pair."""

    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> str: ...

    @property
    def texts(self) -> tuple[str, ...]:
        """A document's text, or a pair's two sentences."""

    @property
    def fingerprint(self) -> Hashes: ...


class Examples(Protocol):
    """Those of a corpus. There may be too many to have an object for each at once."""

    def __len__(self) -> int: ...

    def __getitem__(self, place: int, /) -> Example: ...

    def __iter__(self) -> Iterator[Example]: ...

    def ids(self) -> Hashes: ...

    def fingerprint(self) -> Hashes:
        """Of them all together."""


class Listed(list[Example]):
    def ids(self) -> Hashes:
        return as_hashes(each.id for each in self)

    def fingerprint(self) -> Hashes:
        return union(each.fingerprint for each in self)


@dataclass(frozen=True)
class Fingerprints:
    """Those of several documents, or of several pairs."""

    each: Sequence[Hashes] = ()

    @cached_property
    def _sorted(self) -> Hashes:
        return union(self.each)

    @cached_property
    def _in_order(self) -> tuple[Hashes, np.ndarray]:
        """Every hash, and the place of the fingerprint that it is from."""
        return np.concatenate(self.each), np.repeat(np.arange(len(self.each)), [len(one) for one in self.each])

    def best_share_in(self, among: Hashes) -> float:
        """The largest share of any one of them that the sorted array holds."""
        if not self.each:
            return 0.0
        hashes, owners = self._in_order
        return float((np.bincount(owners, found_in(hashes, among)) / np.bincount(owners)).max())

    def overlaps(self, document: Hashes, share: float) -> bool:
        """Whether they hold this share of the document, or it holds this share of one of them."""
        found = found_in(document, self._sorted)
        return bool(found.any()) and max(found.mean(), self.best_share_in(document)) >= share

    def share_a_sentence(self, pairs: Hashes) -> np.ndarray:
        return found_in(pairs, self._sorted).any(axis=1)


@dataclass(frozen=True)
class Screening:
    outliers: dict[int, str] = field(default_factory=dict)
    """What is wrong with each, by its place."""
    leaves_out: bool = False


@dataclass(frozen=True)
class Selection:
    forgotten: Fingerprints = field(default_factory=Fingerprints)
    reserved: Fingerprints = field(default_factory=Fingerprints)
    """Those of the user's own evaluation set."""
    screen: Callable[[Examples], Screening] | None = None
    earlier: Contents | None = None
    """The champion's corpus."""
    seen: Hashes = field(default_factory=lambda: union([]))
    """The fingerprints of what the champion learnt from, which serve where its corpus is not known."""

    def screened(self, examples: Examples, ledger: Ledger) -> np.ndarray:
        """Whether each stays. It is the last of the steps, so it also refuses a corpus with nothing left."""
        require(examples, "Nothing is left to train on: all of the source is forgotten, or in the evaluation set.")
        screening = self.screen(examples) if self.screen else Screening()
        for place, fault in screening.outliers.items():
            each = examples[place]
            drop = Drop(OUTLIER, each.origin, sum(map(visible_length, each.texts)), fault, each.name)
            if screening.leaves_out:
                ledger.drop_many(OUTLIER, 1, drop.characters, [drop])
            else:
                ledger.outliers.append(drop)
        stays = np.ones(len(examples), bool)
        if not screening.leaves_out:
            return stays
        require(
            len(screening.outliers) < len(examples),
            f"All of the source is unlike the champion's corpus: {next(iter(screening.outliers.values()), '')}. "
            "If that is meant, train it once with --set screen=false.",
        )
        stays[list(screening.outliers)] = False
        return stays
