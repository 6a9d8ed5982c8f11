"""From sources to a corpus of documents: read, clean, drop copies, split, and account for what went."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np

from transformer.errors import require

from ..workspace.console import progress_bar
from .cleaning.code import is_code
from .cleaning.gutenberg import without_gutenberg
from .cleaning.markup import clean
from .cleaning.mojibake import mended
from .cleaning.repeats import without_repeats
from .contents import name_of
from .fingerprints import Hashes, fingerprint, share_found, shingles, union
from .hashing import digests
from .ledger import Ledger, visible_length
from .overlap import OVERLAP, is_copy, overlapping_pairs
from .readers.dates import iso_dates, year_of
from .readers.documents import DocumentReader
from .readers.records.document_fields import Record
from .readers.settings import ReadingConfig
from .selection import FORGOTTEN, RESERVED, SAME_TEXT, Fingerprints, Listed, Selection
from .splits import SPLITS, TEST, TRAIN, SplitConfig, divide, draws_from, over_the_cap, sides_for, together, topped_up
from .spool import Spool, Stored

MARKUP = "markup"
MENDING = ("garbling", mended)  # first, because the other steps take some garbled characters for white space
TRANSCRIPT_STEPS = (MENDING, (MARKUP, clean), ("repeated text", without_repeats))
PLAIN_TEXT_STEPS = (
    MENDING,
    ("Project Gutenberg's notices", without_gutenberg),
)  # a book keeps its spacing and refrains
CODE_STEPS = (MENDING,)


@dataclass(frozen=True)
class Document:
    origin: str
    speaker: str
    date: str
    title: str
    stored: Stored
    fingerprint: Hashes
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Where its text is, by split. There is one part, unless the corpus has only a few documents."""

    @property
    def id(self) -> str:
        return self.stored.id

    @property
    def name(self) -> str:
        return name_of(self.title, next(self.stored.between(0, self.stored.length)))

    @property
    def texts(self) -> tuple[str]:
        return (self.text,)

    @property
    def text(self) -> str:
        return str(self.stored)

    @property
    def parts(self) -> dict[str, str]:
        return {split: "".join(self.stored.between(*span)) for split, span in self.spans.items()}

    @property
    def year(self) -> int:
        return year_of(self.date)


@dataclass(frozen=True)
class Corpus:
    documents: list[Document]
    ledger: Ledger
    """Its drops and the documents add up to every character that was read, white space aside."""

    @property
    def examples(self) -> list[Document]:
        return self.documents

    @property
    def characters(self) -> int:
        return sum(document.stored.length for document in self.documents)

    def summary(self) -> str:
        splits = Counter(split for document in self.documents for split in document.spans)
        sides = ", ".join(f"{splits[split]:,} {split}" for split in SPLITS)
        size = f"{self.characters:,} characters. Documents: {len(self.documents):,} ({sides})"
        return "\n".join([size, *self.ledger.summary()])

    def records(self) -> Iterator[dict[str, str]]:
        for each in self.documents:
            metadata = {"speaker": each.speaker, "date": each.date, "title": each.title}
            yield {**metadata, "split": "+".join(each.spans), "text": each.text}

    def as_json(self) -> Iterator[str]:
        return (json.dumps(record, ensure_ascii=False) + "\n" for record in self.records())

    def as_text(self) -> Iterator[str]:
        """The whole corpus, with two blank lines between documents."""
        for number, document in enumerate(self.documents):
            yield "\n\n" if number else ""
            for block in document.stored.between(0, document.stored.length):
                yield block
            yield "" if block.endswith("\n") else "\n"


def build_corpus(
    sources: Iterable[Path],
    config: SplitConfig,
    reading: ReadingConfig | None = None,
    selection: Selection | None = None,
) -> Corpus:
    ledger, spool, reading, selection = Ledger(), Spool(), reading or ReadingConfig(), selection or Selection()
    with progress_bar("Converting", transient=True) as show:
        documents = []
        for document in (each for path in sources for each in _read(path, reading, selection.forgotten, spool, ledger)):
            documents.append(document)
            if len(documents) % 20 == 0:
                show(None, f"{len(documents):,} documents")
        documents = list(_unreserved(documents, selection.reserved, ledger))
        documents = list(compress(documents, selection.screened(Listed(documents), ledger)))
        show(None, f"{len(documents):,} documents: finding copies")
        return _split(documents, config, selection, ledger)


def _split(documents: list[Document], config: SplitConfig, selection: Selection, ledger: Ledger) -> Corpus:
    dates = iso_dates((document.date for document in documents), ledger)
    documents = [replace(document, date=dates[document.date]) for document in documents]

    # The fullest copy of a text comes first. Position decides last, so that the source's order changes nothing.
    order = sorted(range(len(documents)), key=lambda number: _rank(documents[number]))
    ranked = [documents[number] for number in order]
    overlaps = list(overlapping_pairs([document.fingerprint for document in ranked]))
    # A fingerprint's first hash survives small edits. Copies count too: a new edition inherits a speech's side.
    draws = draws_from(digests(b"%d" % document.fingerprint[0] for document in ranked))
    sides = together([SPLITS[side] for side in sides_for(draws, config)], overlaps)

    copies = _drop_copies(ranked, overlaps, ledger)
    originals = [number for number in range(len(ranked)) if number not in copies]
    linked = {number for pair in overlaps if copies.isdisjoint(pair) for number in pair}
    priority = _priority_for_testing([ranked[number] for number in originals], selection)
    spare = [place for place, number in enumerate(originals) if number not in linked]
    spare.sort(key=lambda place: (priority[place], draws[originals[place]]))
    for number, side in zip(originals, topped_up([sides[each] for each in originals], spare), strict=True):
        sides[number] = side

    is_training = [side == TRAIN and number not in copies for number, side in enumerate(sides)]
    surplus = set(np.flatnonzero(over_the_cap(np.array(is_training), draws, config)).tolist())
    for number in sorted(surplus):
        ledger.drop("over max_examples", ranked[number].origin, visible_length(ranked[number].text))

    gone = copies | surplus
    kept = sorted((number for number in range(len(ranked)) if number not in gone), key=order.__getitem__)
    overlapping = {number for pair in overlaps if gone.isdisjoint(pair) for number in pair}
    lengths = [ranked[number].stored.length for number in kept]
    spans = divide(lengths, [sides[number] for number in kept], [number in overlapping for number in kept], config)
    return Corpus([replace(ranked[number], spans=own) for number, own in zip(kept, spans, strict=True)], ledger)


def all_for_testing(corpus: Corpus) -> Corpus:
    return replace(
        corpus, documents=[replace(each, spans={TEST: (0, each.stored.length)}) for each in corpus.documents]
    )


def _read(
    source: Path, config: ReadingConfig, forgotten: Fingerprints, spool: Spool, ledger: Ledger
) -> Iterator[Document]:
    has_text = False
    for record in DocumentReader(config, ledger).read(source):
        text, losses = _cleaned(record)
        is_blank, hashes = not text or text.isspace(), fingerprint(text)
        has_text = has_text or not is_blank
        if not is_blank and forgotten.overlaps(hashes, SAME_TEXT):
            ledger.drop(FORGOTTEN, "the source", visible_length(record.text))  # its file may be named after it
            continue
        for reason, lost in losses.items():
            ledger.drop(reason, record.origin, lost)
        if is_blank:
            ledger.drop("no text", record.origin)
        else:
            yield Document(record.origin, record.speaker, record.date, record.title, spool.add(text), hashes)
    require(has_text, f"{source.name} holds no text but markup. Check --source.")


def _unreserved(documents: list[Document], reserved: Fingerprints, ledger: Ledger) -> Iterator[Document]:
    for each in documents:
        if reserved.overlaps(each.fingerprint, OVERLAP):
            ledger.drop(RESERVED, each.origin, visible_length(each.text))
        else:
            yield each


def _priority_for_testing(documents: list[Document], selection: Selection) -> list[int]:
    """The champion's own test documents come first, and those that it learnt from last."""
    if not (earlier := selection.earlier):
        return [int(share_found(each.fingerprint, selection.seen) >= OVERLAP) for each in documents]
    ids = [each.id for each in documents]
    return np.select([earlier.has_learnt(ids), earlier.holds(ids)], [2, 0], 1).tolist()


def _cleaned(record: Record) -> tuple[str, dict[str, int]]:
    """Its text, and the characters that it lost for each reason."""
    text, losses = record.text.replace("\r\n", "\n"), {}
    steps = PLAIN_TEXT_STEPS if record.is_plain_text else CODE_STEPS if is_code(text) else TRANSCRIPT_STEPS
    for reason, step in steps:
        before, text = text, step(text)
        if text is not before and (lost := visible_length(before) - visible_length(text)):
            losses[reason] = lost
    return text, losses


def _rank(document: Document) -> tuple[object, ...]:
    return -document.stored.length, document.date, document.title, document.speaker, document.stored.id


def _drop_copies(ranked: list[Document], overlaps: list[tuple[int, int]], ledger: Ledger) -> set[int]:
    copies: set[int] = set()
    for first, second in sorted({(min(pair), max(pair)) for pair in overlaps}):
        original, copy = ranked[first], ranked[second]
        if first not in copies and second not in copies and _is_copy(copy, original):
            copies.add(second)
            characters = sum(map(visible_length, copy.stored.between(0, copy.stored.length)))
            ledger.drop("duplicate", copy.origin, characters, f"a copy of {original.origin}")
    return copies


def _is_copy(copy: Document, original: Document) -> bool:
    if copy.stored.id == original.stored.id:
        return True
    if len(original.stored.blocks) > 1:
        return is_copy(copy.fingerprint, original.fingerprint)
    # On every shingle, because a sample is too coarse a reason to drop a short document.
    return is_copy(union([shingles(copy.text)]), union([shingles(original.text)]))
