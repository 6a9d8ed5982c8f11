"""Read documents from a source, one file at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from transformer.errors import UserError
from transformer.tokens.tokenizer import stretches

from ..ledger import Ledger
from ..sources.archives import File, files_in, sizes_in, suffix_of
from .decoding import BLOCK_BYTES
from .formats import ABOUT, PROSE, RECORDS, TRANSLATIONS, Format, Opened, format_named, opened
from .parallel.segments import tagged_text
from .prose.bundles import documents_in
from .prose.pdf import pdf_text
from .prose.subtitles import subtitle_text
from .prose.web_pages import page_in
from .prose.word import word_text
from .records.document_fields import DocumentFields, Record
from .records.tables import from_text, tables_in
from .settings import ReadingConfig

SAMPLE_CHARACTERS = 2000
READABLE = "Hustings reads JSON, CSV, TSV, Parquet, Excel, plain text, Markdown, HTML, PDF, Word and subtitles"
PAGE_PARTS = re.compile(r"_files/[^/]*\.html?$", re.I)  # a browser saves a page's frames and adverts there


class DocumentReader:
    def __init__(self, config: ReadingConfig, ledger: Ledger) -> None:
        self.encoding, self.ledger, self.fields = config.encoding, ledger, DocumentFields(config, ledger)

    def read(self, source: Path) -> Iterator[Record]:
        sizes, found = sizes_in(source), False
        alone = (record for file in files_in(source) for record in self._records(file))
        candidates = {name: size for name, size in sizes if not (ABOUT.search(name) or PAGE_PARTS.search(name))}
        for record in alone if len(sizes) == 1 else self._records_of_many(source, candidates):
            found = found or bool(record.text and not record.text.isspace())
            yield record

        if not found:
            self.fields.refuse_a_table_without_text()
            for name in (name for name, _ in sizes if format_named(name) in TRANSLATIONS):
                raise _holds_pairs(name)
            raise UserError(f"{source.name} holds no text. Check --source. {READABLE}.")
        self.fields.conclude(source.name)

    def _records_of_many(self, source: Path, sizes: dict[str, int]) -> Iterator[Record]:
        """Text files beside records are notes about them. Tables beside larger text files are notes about those."""
        tables = {name for name in sizes if format_named(name) in RECORDS}
        texts = {name for name in sizes if format_named(name) in PROSE or not suffix_of(name)}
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
        found = opened(file, self.encoding, self.ledger)
        whole = Record(file.name, "", title=PurePosixPath(file.name).name.partition(".")[0], is_plain_text=True)
        match found.format:
            case Format.TEXT | Format.SEGMENTS:
                yield from self._plain_text(found, whole)
            case Format.HTML:
                title, text = page_in(found)
                yield replace(whole, text=text, title=" ".join(title.split()) or whole.title)
            case Format.PDF:
                yield replace(whole, text=pdf_text(file, self.ledger))
            case Format.WORD:
                yield replace(whole, text=word_text(file))
            case Format.SUBTITLES:
                yield replace(whole, text=subtitle_text(found))
            case Format.XML:
                raise UserError(f"{file.name} is XML of a kind that Hustings does not know. {READABLE}.")
            case other if other in TRANSLATIONS:
                raise _holds_pairs(file.name)
            case _:
                yield from self.fields.records(tables_in(found, self.fields.is_header, self.ledger))

    def _plain_text(self, found: Opened, whole: Record) -> Iterator[Record]:
        text = tagged_text(found) if found.format is Format.SEGMENTS else found.whole()
        if self._is_a_table(found.file, text):
            blocks = stretches(text, BLOCK_BYTES)
            yield from self.fields.records(from_text(found.name, blocks, self.fields.is_header, self.ledger))
            return
        text = text.replace("\r", "\n")
        for number, (title, speaker, part) in enumerate(documents_in(text, found.format is Format.SEGMENTS), start=1):
            if part is text:
                yield replace(whole, text=text)
            else:
                yield Record(f"{found.name}, document {number}", part, speaker, title=title, is_plain_text=True)

    def _is_a_table(self, file: File, text: str) -> bool:
        """Excel saves tab-separated tables as .txt, and a download may have no suffix."""
        is_header = self.fields.is_header
        rows = [
            [cell.strip('" ') for cell in re.split("[\t,;|]", line)] for line in text[:SAMPLE_CHARACTERS].split("\n")
        ]
        if not file.suffix and is_header(rows[0]) and all(len(cell.split()) <= 3 for cell in rows[0]):
            return True
        if file.suffix in (".md", ".markdown") or not any(len(row) > 1 and is_header(row) for row in rows[:10]):
            return False
        with suppress(UserError, StopIteration):  # prose may have a line like a header, but no rows to match
            table = next(from_text(file.name, stretches(text, BLOCK_BYTES), is_header, Ledger()))
            return len(table.fields) > 1 and all(None not in cells for cells in table.columns.values())
        return False


def _holds_pairs(name: str) -> UserError:
    return UserError(
        f"{name} holds translations, not documents. Give a recipe its source_language and target_language, "
        "or `convert` its --pairs."
    )


def _is_readable(file: File) -> bool:
    """A file without a suffix may be anything."""
    return b"\0" not in file.start or file.start.startswith((b"PAR1", b"PK", b"%PDF", b"\xff\xfe", b"\xfe\xff"))
