"""An account of what reading a corpus dropped, and of what it had to assume."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

WHITE_SPACE = [chr(code) for code in range(0x3001) if chr(code).isspace()]  # Unicode has none past U+3000
MOST_LISTED = 10_000  # for one reason; a crawl may have millions of copies


@dataclass(frozen=True)
class Drop:
    reason: str
    origin: str
    characters: int = 0
    detail: str = ""
    name: str = ""
    """Its title or its opening words, where a person may want to look it up."""

    def __str__(self) -> str:
        size = f"{self.characters:,} characters" if self.characters else ""
        return "; ".join(filter(None, [f"{self.reason}: {self.origin}", size, self.detail]))


@dataclass(frozen=True)
class Ledger:
    dropped: list[Drop] = field(default_factory=list)
    """The first few thousand for each reason. `records` and `characters` count them all."""
    records: Counter[str] = field(default_factory=Counter)
    characters: Counter[str] = field(default_factory=Counter)
    notes: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    """Each note, with the files that it holds for."""
    outliers: list[Drop] = field(default_factory=list)
    """Those that were kept, for want of a champion's corpus to measure them against."""

    def drop(self, reason: str, origin: str, characters: int = 0, detail: str = "") -> None:
        listed = [Drop(reason, origin, characters, detail)] if self.room(reason) else []
        self.drop_many(reason, 1, characters, listed)

    def drop_many(self, reason: str, records: int, characters: int, listed: Iterable[Drop]) -> None:
        self.dropped.extend(listed)
        self.records[reason] += records
        self.characters[reason] += characters

    def room(self, reason: str) -> int:
        """How many more are worth listing."""
        return max(0, MOST_LISTED - self.records[reason])

    def note(self, note: str, origin: str = "") -> None:
        self.notes[note][origin] = None

    def summary(self) -> Iterator[str]:
        for reason, records in sorted((+self.records).items()):
            amount = f"{self.characters[reason]:,} characters, from " if self.characters[reason] else ""
            yield f"  dropped as {reason}: {amount}{records:,} of the records"
        for note, (first, *others) in self.notes.items():
            files = f"{first} and {len(others):,} more" if others else first
            yield f"  {note}: {files}" if files else f"  {note}"


def visible_length(text: str) -> int:
    return len(text) - sum(text.count(space) for space in WHITE_SPACE if space in text)
