"""How one corpus differs from an earlier one, in names that people can look up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Self

from ..corpus.contents import Contents
from ..corpus.fingerprints import found_in
from ..corpus.ledger import Drop
from ..corpus.selection import OUTLIER
from ..corpus.text_folder import TextFolder
from ..metrics.wording import counted
from ..report.findings import Table

IN_A_SENTENCE, IN_A_TABLE = 3, 50


@dataclass(frozen=True)
class Listed:
    count: int = 0
    names: list[str] = field(default_factory=list)
    """Of the first few. There are none if the text is no longer at hand."""
    faults: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, drops: list[Drop]) -> Self:
        """With one of each fault first."""
        firsts = list({drop.detail: drop for drop in reversed(drops)}.values())
        shown = [*firsts, *islice((drop for drop in drops if drop not in firsts), IN_A_TABLE)][:IN_A_TABLE]
        return cls(len(drops), [drop.name for drop in shown], [drop.detail for drop in shown])

    def phrase(self, unit: str) -> str:
        names = [f"“{name}”" for name in self.names[:IN_A_SENTENCE]]
        more = f" and {self.count - len(names):,} more" if self.count > len(names) else ""
        return counted(self.count, unit) + (f" ({', '.join(names)}{more})" if names else "")


@dataclass(frozen=True)
class Changes:
    unit: str
    gained: Listed = field(default_factory=Listed)
    lost: Listed = field(default_factory=Listed)
    changed: Listed = field(default_factory=Listed)
    screened: Listed = field(default_factory=Listed)
    outliers: Listed = field(default_factory=Listed)
    """Those that were kept."""

    @classmethod
    def between(
        cls,
        unit: str,
        before: tuple[Contents | None, TextFolder | None],
        after: tuple[Contents | None, TextFolder | None],
    ) -> Self:
        """Each corpus is its ids and its text, as far as they are known."""
        (old, old_text), (new, new_text) = before, after
        screened, outliers = (new_text.dropped(OUTLIER), new_text.outliers()) if new_text else ([], [])
        gained, lost, changed = _differences((old, old_text), (new, new_text)) if old and new else [Listed()] * 3
        return cls(unit, gained, lost, changed, Listed.of(screened), Listed.of(outliers))

    def difference(self) -> str:
        """Such as "gained 2 documents (…)"."""
        kinds = {"gained": self.gained, "lost": self.lost, "changed": self.changed}
        return " and ".join(f"{verb} {each.phrase(self.unit)}" for verb, each in kinds.items() if each.count)

    def screening(self) -> str:
        if self.screened.count:
            return f"Screening left out {self.screened.phrase(self.unit)}."
        if self.outliers.count:
            return f"Unlike the rest of the corpus, but kept: {self.outliers.phrase(self.unit)}."
        return ""

    def __str__(self) -> str:
        difference = self.difference() and f"Since the champion's, the corpus has {self.difference()}."
        return f"{difference} {self.screening()}".strip()

    def table(self) -> Table | None:
        kinds = {
            "screened out": self.screened,
            "outlier, kept": self.outliers,
            "gained": self.gained,
            "lost": self.lost,
            "changed": self.changed,
        }
        rows = [[kind, *row] for kind, each in kinds.items() for row in _rows(each)]
        header = ["", "title or opening words", "why"]
        return Table("What changed in the corpus", [header, *rows]) if rows else None


def _rows(listed: Listed) -> Iterator[list[str]]:
    yield from map(list, zip(listed.names, listed.faults or [""] * len(listed.names), strict=True))
    if rest := listed.count - len(listed.names):
        yield [f"and {rest:,} more" if listed.names else f"{rest:,}, whose text is no longer here", ""]


def _differences(before: tuple[Contents, TextFolder | None], after: tuple[Contents, TextFolder | None]) -> list[Listed]:
    """What was gained, lost and changed. A document has changed if its title is there with another text."""
    gained, lost = list(_only_in(*after, before[0])), list(_only_in(*before, after[0]))
    titles = [Counter(title for title, _ in each) for each in (gained, lost)]
    changed = {title for title, count in titles[0].items() if title and count == titles[1][title]}
    kinds = [[name for title, name in each if title not in changed] for each in (gained, lost)]
    kinds.append([name for title, name in gained if title in changed])
    return [Listed(len(names), list(islice(filter(None, names), IN_A_TABLE))) for names in kinds]


def _only_in(corpus: Contents, text: TextFolder | None, other: Contents) -> Iterator[tuple[str, str]]:
    """The title and the name of each. They are blank where the text is not at hand."""
    ids = corpus.ids[~found_in(corpus.ids, other.ids)]
    if not (text and len(ids)):
        yield from repeat(("", ""), len(ids))
        return
    for number, each in enumerate(text.entries(ids)):
        # Only the first few names are shown, but which those are depends on the titles.
        yield (each.title, each.name) if each.title or number < IN_A_TABLE else ("", "")
