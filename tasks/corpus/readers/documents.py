"""Read documents from a source, one file at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from transformer.errors import UserError, require
from transformer.tokens.tokenizer import stretches

from ..cleaning.mojibake import mended
from ..ledger import Ledger
from ..sources.archives import File, files_in, sizes_in, suffix_of
from .decoding import BLOCK_BYTES, READABLE
from .settings import ReadingConfig
from .tables import ABOUT, TABLE_SUFFIXES, TEXT_SUFFIXES, Table, from_text, heading, tables_in

USUAL_FIELDS = {
    "text": ("transcript", "text", "content", "body", "speech", "full_text", "transcript_html"),
    "speaker": ("president", "speaker", "author"),
    "date": ("date", "year"),
    "title": ("title", "headline"),
}
SAMPLE_CHARACTERS = 2000


@dataclass(frozen=True)
class Record:
    origin: str
    """The file, and the place in it: for messages only."""
    text: str
    speaker: str = ""
    date: str = ""
    title: str = ""
    is_plain_text: bool = False


class DocumentReader:
    def __init__(self, config: ReadingConfig, ledger: Ledger) -> None:
        self.encoding, self.ledger = config.encoding, ledger
        self.named = {role: heading(getattr(config, f"{role}_field")) for role in USUAL_FIELDS}
        self.fields = {role: (self.named[role],) if self.named[role] else each for role, each in USUAL_FIELDS.items()}
        self._textless: list[Table] = []
        self._seen_fields: dict[str, None] = {}

    def read(self, source: Path) -> Iterator[Record]:
        sizes, found = sizes_in(source), False
        alone = (record for file in files_in(source) for record in self._records(file))
        candidates = {name: size for name, size in sizes if not ABOUT.search(name)}
        for record in alone if len(sizes) == 1 else self._records_of_many(source, candidates):
            found = found or bool(record.text and not record.text.isspace())
            yield record

        if not found and self._textless:
            table, wanted = self._textless[0], " or ".join(map(repr, self.fields["text"][:5]))
            raise UserError(f"{table.name} has no field {wanted}. Set text_field to one of: {table.listing()}.")
        require(found, f"{source.name} holds no text. Check --source. {READABLE}.")
        for role, field in self.named.items():
            known = ", ".join(self._seen_fields)
            require(
                not field or field in self._seen_fields or not known,
                f"{source.name} has no field '{field}'. Set {role}_field to one of: {known}.",
            )

    def _records_of_many(self, source: Path, sizes: dict[str, int]) -> Iterator[Record]:
        """Text files beside records are notes about them. Tables beside larger text files are notes about those."""
        tables = {name for name in sizes if suffix_of(name) in TABLE_SUFFIXES}
        texts = {name for name in sizes if suffix_of(name) in (*TEXT_SUFFIXES, "")}
        others, found = [], False
        for file in files_in(source) if tables else ():
            if file.name in tables:
                for record in self._records(file):
                    found = found or bool(record.text)
                    yield record
            else:
                others.append(file.name)

        if found or sum(sizes[name] for name in texts) < sum(sizes[name] for name in tables):
            for name in others:
                self.ledger.drop("not a corpus file", name)
            return
        for file in files_in(source):
            if file.name in texts and (file.suffix or _is_readable(file)):
                yield from self._records(file)
            elif file.name not in tables:
                self.ledger.drop("not a corpus file", file.name)

    def _records(self, file: File) -> Iterator[Record]:
        found = tables_in(file, self._is_header, self.encoding, self.ledger)
        if isinstance(found, str) and self._is_a_table(file, found):
            found = from_text(file.name, stretches(found, BLOCK_BYTES), self._is_header, self.ledger)
        if isinstance(found, str):
            title = PurePosixPath(file.name).name.partition(".")[0]
            yield Record(file.name, found.replace("\r", "\n"), title=title, is_plain_text=True)
            return
        for table in found:
            yield from self._rows(table)

    def _is_a_table(self, file: File, text: str) -> bool:
        """Excel saves tab-separated tables as .txt, and a download may have no suffix."""
        rows = [
            [cell.strip('" ') for cell in re.split("[\t,;|]", line)] for line in text[:SAMPLE_CHARACTERS].split("\n")
        ]
        if not file.suffix and self._is_header(rows[0]) and all(len(cell.split()) <= 3 for cell in rows[0]):
            return True
        if file.suffix in (".md", ".markdown") or not any(len(row) > 1 and self._is_header(row) for row in rows[:10]):
            return False
        with suppress(UserError):  # prose may have a line like a header, but no rows to match
            table = next(from_text(file.name, stretches(text, BLOCK_BYTES), self._is_header, Ledger()))
            return bool(table.rows) and all(len(row.cells) == len(table.fields) > 1 for row in table.rows)
        return False

    def _rows(self, table: Table) -> Iterator[Record]:
        self._seen_fields |= dict.fromkeys(table.fields)
        present = {role: [each for each in names if each in table.fields] for role, names in self.fields.items()}
        if table.rows and not present["text"]:
            self._textless = self._textless or [table]
        _require_one_text(table, present["text"])
        for row in table.rows:
            text, speaker, date, title = (next(filter(None, map(row.text, each)), "") for each in present.values())
            speaker, title = (" ".join(mended(each).split()) for each in (speaker, title))
            yield Record(row.origin, text, speaker, date.strip(), title)

    def _is_header(self, cells: list[str]) -> bool:
        return any(heading(cell) in self.fields["text"] and not cell.isdigit() for cell in cells if len(cell) < 100)


def _require_one_text(table: Table, fields: list[str]) -> None:
    """The first usual name is taken only where the others are clearly lesser things, such as a speech's number."""
    rivals = [field for field in fields if field != "transcript_html"]
    for row in table.rows if len(rivals) > 1 else ():
        first, *others = [text for field in rivals if (text := row.text(field))] or [""]
        if any(other != first and len(other) > len(first) / 2 for other in others):
            raise UserError(
                f"{row.origin} has text in {' and '.join(rivals)}. Set text_field to one of: {table.listing()}."
            )


def _is_readable(file: File) -> bool:
    """A file without a suffix may be anything."""
    return b"\0" not in file.start or file.start.startswith((b"PAR1", b"PK", b"\xff\xfe", b"\xfe\xff"))
