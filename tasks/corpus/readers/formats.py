"""Tell a file's format, by its content where that is plain and otherwise by its name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

from transformer.errors import UserError, require

from ..ledger import Ledger
from ..sources.archives import MOST_FILE_BYTES, File, suffix_of
from .decoding import decode_blocks


class Format(StrEnum):
    """Each value is what a message calls such a file."""

    JSON = "JSON"
    DELIMITED = "a table"
    PARQUET = "a Parquet file"
    EXCEL = "an Excel workbook"
    TEXT = "plain text"
    HTML = "a web page"
    PDF = "a PDF"
    WORD = "a Word file"
    SUBTITLES = "subtitles"
    SEGMENTS = "one side of a test set"
    TMX = "a TMX translation memory"
    XLIFF = "an XLIFF file"
    PO = "a gettext catalogue"
    WMT = "a WMT test set"
    XML = "XML"


RECORDS = {Format.JSON, Format.DELIMITED, Format.PARQUET, Format.EXCEL}
TRANSLATIONS = {Format.TMX, Format.XLIFF, Format.PO, Format.WMT}
PROSE = {Format.TEXT, Format.HTML, Format.PDF, Format.WORD, Format.SUBTITLES, Format.SEGMENTS}

SUFFIXES = {
    Format.JSON: (".json", ".jsonl", ".ndjson"),
    Format.DELIMITED: (".csv", ".tsv", ".tab"),
    Format.PARQUET: (".parquet", ".pq"),
    Format.EXCEL: (".xlsx", ".xlsm"),
    Format.TEXT: (".txt", ".text", ".md", ".markdown"),
    Format.HTML: (".html", ".htm", ".xhtml"),
    Format.PDF: (".pdf",),
    Format.WORD: (".docx", ".docm"),
    Format.SUBTITLES: (".srt", ".vtt"),
    Format.SEGMENTS: (".sgm", ".sgml"),
    Format.TMX: (".tmx",),
    Format.XLIFF: (".xlf", ".xliff", ".sdlxliff", ".mqxliff"),
    Format.PO: (".po",),
    Format.XML: (".xml",),
}
PROLOGUE = r"\s*+(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!doctype (?!html)[^\[>]*+(?:\[.*?\])?\s*>\s*)*+"
OPENINGS = {
    Format.HTML: PROLOGUE + r"<(!doctype html|html|head|body)\b",
    Format.TMX: PROLOGUE + r"<tmx\b",
    Format.XLIFF: PROLOGUE + r"<(\w+:)?xliff\b",
    Format.WMT: PROLOGUE + r"<dataset\b[^>]*>\s*<(doc|collection)\b",
    Format.SEGMENTS: PROLOGUE + r"(<(mteval|srcset|refset|tstset|seg)\b|(<(doc|p)\b[^>]*>\s*)+<seg\b)",
    Format.XML: r"\s*<\?xml\b",
    Format.SUBTITLES: r"\s*(webvtt\b|\d+ *\n *\d+:\d\d:\d\d[,.]\d+ *-->)",
    Format.PO: r'(\s*#[^\n]*+)*+\s*(msgctxt|msgid) "',
}
UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old Word or Excel file, or one with a password. Save it as .docx or .xlsx, with none",
    b"{\\rtf": "RTF, which Hustings does not read. Save it as .docx or as plain text",
    b"7z\xbc\xaf": "a 7-Zip archive, which Hustings does not read. Unpack it first",
    b"Rar!\x1a": "a RAR archive, which Hustings does not read. Unpack it first",
    b"\x04\x22\x4d\x18": "packed with LZ4, which Hustings does not read. Unpack it first",
    b"\xde\x12\x04\x95": "a compiled gettext catalogue. Give its .po file",
    b"SQLite format": "a database. Export a table of it as CSV or Parquet",
    b"ARROW1": "an Arrow file. Save it as Parquet",
}
ABOUT = re.compile(
    r"(^|/)_?((read_?me|licen[cs]e)([._-][a-z]{2,6})?|copying|notice|about|changelog|citation)(\.[a-z]+)?$", re.I
)
START_CHARACTERS = 10_000


@dataclass(frozen=True)
class Opened:
    file: File
    format: Format
    blocks: Iterator[str]
    """Its text, a few megabytes at a time. A binary format has none."""

    @property
    def name(self) -> str:
        return self.file.name

    def whole(self, most: int = MOST_FILE_BYTES) -> str:
        blocks, size = [], 0
        for block in self.blocks:
            blocks.append(block)
            size += len(block)
            require(size <= most, f"{self.name} is over the limit of {most >> 20:,} MB for {self.format}. Split it.")
        return "".join(blocks)


def format_named(name: str) -> Format | None:
    suffix = suffix_of(name)
    return next((each for each, suffixes in SUFFIXES.items() if suffix in suffixes), None)


def format_shown(start: str) -> Format | None:
    """That of a text which starts so, if its start leaves no doubt."""
    start = start[:START_CHARACTERS]
    return next((each for each, opening in OPENINGS.items() if re.match(opening, start, re.I | re.S)), None)


def opened(file: File, encoding: str, ledger: Ledger) -> Opened:
    named = format_named(file.name)
    if binary := _binary_format(file, named):
        return Opened(file, binary, iter(()))
    blocks = decode_blocks(file, encoding, lambda note: ledger.note(note, file.name))
    first = next(blocks)
    return Opened(file, _text_format(file.name, first, named), chain([first], blocks))


def _binary_format(file: File, named: Format | None) -> Format | None:
    start = file.start
    for magic, cause in UNREAD.items():
        require(not start.startswith(magic), f"{file.name} is {cause}.")
    if start.startswith(b"PK\x03\x04"):
        if named in (Format.WORD, Format.EXCEL):
            return named
        if b"word/" in start or b"xl/" in start:  # the names of its members
            return Format.WORD if b"word/document" in start or b"xl/" not in start else Format.EXCEL
        raise UserError(f"{file.name} is an office file that Hustings does not read. Save it as .docx or .xlsx.")
    return {b"PAR1": Format.PARQUET, b"%PDF": Format.PDF}.get(start[:4])


def _text_format(name: str, start: str, named: Format | None) -> Format:
    shown = format_shown(start)
    if shown is Format.HTML and named is not Format.HTML:
        # A server sends such a page in place of a file that is missing, or behind a login.
        raise UserError(
            f"{name} is a web page, not a corpus. Check the source's address. To read a saved page, name it .html."
        )
    is_binary = named in (Format.PARQUET, Format.EXCEL, Format.PDF, Format.WORD)
    require(not is_binary, f"{name} is not what its name says. Save it again.")
    if named in (Format.JSON, Format.DELIMITED, Format.HTML):
        return named
    if named is None and re.match(r'\s*(\{\s*"|\[\s*[{\["\]])', start):
        return Format.JSON
    if re.match(r'\s*\{\s*"[^\n]*\}\s*\n\s*\{\s*"', start):  # JSON Lines, whatever its name
        return Format.JSON
    return shown or named or Format.TEXT
