"""From sources to a corpus: read, clean, drop copies, split, and account for what went."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from transformer.errors import require

from .cleaning import clean
from .fingerprints import fingerprint
from .gutenberg import without_gutenberg
from .overlap import is_copy, overlapping_pairs
from .readers import FIELD_NAMES, READABLE, Record, Skipped, read
from .repeats import without_repeats
from .splits import SPLITS, SplitConfig, choose_sides, divide

MARKUP = "markup"
TRANSCRIPT_STEPS = ((MARKUP, clean), ("repeated text", without_repeats))
PLAIN_TEXT_STEPS = (("Project Gutenberg's notices", without_gutenberg),)  # a book keeps its spacing and refrains
FEWEST_CHARACTERS = 200


@dataclass(frozen=True)
class Document:
    speaker: str
    date: str
    title: str
    parts: dict[str, str]
    """The text, by split. There is one part, unless the corpus has only a few documents."""

    @property
    def text(self) -> str:
        return "".join(self.parts.values())

    @property
    def year(self) -> int:
        """From a date in any spelling with four digits for it, or else 0."""
        found = re.search(r"(?<!\d)[12]\d{3}(?=(\d{4})?(?!\d))", self.date)
        return int(found[0]) if found else 0

    @property
    def id(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Drop:
    reason: str
    origin: str
    characters: int = 0
    detail: str = ""

    def __str__(self) -> str:
        size = f"{self.characters:,} characters" if self.characters else ""
        return "; ".join(filter(None, [f"{self.reason}: {self.origin}", size, self.detail]))


@dataclass(frozen=True)
class Corpus:
    documents: list[Document]
    dropped: list[Drop]
    """With the documents, these add up to every character that was read, white space aside."""

    def summary(self) -> str:
        splits = Counter(split for document in self.documents for split in document.parts)
        sides = ", ".join(f"{splits[split]:,} {split}" for split in SPLITS)
        characters = sum(len(document.text) for document in self.documents)
        lines = [f"{characters:,} characters. Documents: {len(self.documents):,} ({sides})"]
        for reason in sorted({drop.reason for drop in self.dropped}):
            sizes = [drop.characters for drop in self.dropped if drop.reason == reason]
            lines.append(f"  dropped as {reason}: {sum(sizes):,} characters, from {len(sizes):,} of the records")
        return "\n".join(lines)

    def require_trainable(self) -> None:
        splits = {split for document in self.documents for split in document.parts}
        require(
            len(splits) == len(SPLITS) and sum(len(each.text) for each in self.documents) >= FEWEST_CHARACTERS,
            f"The corpus is too small to split. Give it {FEWEST_CHARACTERS:,} characters or more.",
        )

    def as_text(self) -> Iterator[str]:
        """The whole corpus, with two blank lines between documents."""
        for number, document in enumerate(self.documents):
            yield "\n\n" * (number > 0) + document.text.removesuffix("\n") + "\n"


def build_corpus(sources: Iterable[Path], config: SplitConfig) -> Corpus:
    dropped: list[Drop] = []
    records = [record for source in sources for record in _clean_records(source, dropped)]
    fingerprints = [fingerprint(record.text) for record in records]
    overlaps = list(overlapping_pairs(fingerprints))
    # Sides come before copies are dropped: a new edition of a training speech inherits its side.
    sides = choose_sides(fingerprints, overlaps, config)

    originals = _originals_of_copies(records, overlaps)
    for copy, original in sorted(originals.items()):
        detail = f"a copy of {records[original].origin}"
        dropped.append(Drop("duplicate", records[copy].origin, visible_length(records[copy].text), detail))

    kept = [number for number in range(len(records)) if number not in originals]
    overlapping = {number for pair in overlaps if originals.keys().isdisjoint(pair) for number in pair}
    parts = divide([records[n].text for n in kept], [sides[n] for n in kept], [n in overlapping for n in kept], config)
    documents = [
        Document(records[n].speaker, records[n].date, records[n].title, own_parts)
        for n, own_parts in zip(kept, parts, strict=True)
    ]
    return Corpus(documents, dropped)


def visible_length(text: str) -> int:
    return sum(map(len, text.split()))


def _clean_records(source: Path, dropped: list[Drop]) -> list[Record]:
    records, read_any = [], False
    for item in read(source):
        if isinstance(item, Skipped):
            dropped.append(Drop("not a corpus file", item.origin))
            continue
        read_any = True
        text = item.text
        for reason, step in PLAIN_TEXT_STEPS if item.is_plain_text else TRANSCRIPT_STEPS:
            before, text = text, step(text)
            if text is not before and (lost := visible_length(before) - visible_length(text)):
                dropped.append(Drop(reason, item.origin, lost))
        if text.strip():
            records.append(replace(item, text=text))
        else:
            dropped.append(Drop("no text", item.origin))

    fields = " or ".join(repr(name) for name in FIELD_NAMES["text"])
    remedy = f"A JSON record needs its text under {fields}" if read_any else READABLE
    require(records, f"{source.name} holds no text. {remedy}.")
    return records


def _originals_of_copies(records: list[Record], overlaps: list[tuple[int, int]]) -> dict[int, int]:
    def rank(number: int) -> tuple[object, ...]:
        # The fullest copy stays. Position comes last, so that the source's order changes nothing.
        record = records[number]
        return -len(record.text), record.date, record.title, record.speaker, record.text, number

    originals: dict[int, int] = {}
    pairs = {(a, b) if rank(a) < rank(b) else (b, a) for a, b in overlaps}
    for original, copy in sorted(pairs, key=lambda pair: rank(pair[0])):
        both_kept = original not in originals and copy not in originals
        if both_kept and is_copy(records[copy].text, of=records[original].text):
            originals[copy] = original
    return originals
