"""An account of what reading a corpus dropped, and of what it had to assume."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

WHITE_SPACE = [chr(code) for code in range(0x3001) if chr(code).isspace()]  # Unicode has none past U+3000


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
    notes: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    """Each note, with the files that it holds for."""
    outliers: list[Drop] = field(default_factory=list)
    """Those that were kept, for want of a champion's corpus to measure them against."""

    def drop(self, reason: str, origin: str, characters: int = 0, detail: str = "") -> None:
        self.dropped.append(Drop(reason, origin, characters, detail))

    def note(self, note: str, origin: str = "") -> None:
        self.notes[note][origin] = None

    def summary(self) -> Iterator[str]:
        for reason in sorted({drop.reason for drop in self.dropped}):
            sizes = [drop.characters for drop in self.dropped if drop.reason == reason]
            amount = f"{sum(sizes):,} characters, from " if sum(sizes) else ""
            yield f"  dropped as {reason}: {amount}{len(sizes):,} of the records"
        for note, (first, *others) in self.notes.items():
            files = f"{first} and {len(others):,} more" if others else first
            yield f"  {note}: {files}" if files else f"  {note}"


def visible_length(text: str) -> int:
    return len(text) - sum(text.count(space) for space in WHITE_SPACE if space in text)
