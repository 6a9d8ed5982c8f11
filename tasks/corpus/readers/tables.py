"""Read any file of records as a table of text. Documents and pairs both come from these."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

from transformer.errors import UserError, require

from ..ledger import Ledger
from ..sources.archives import File
from .decoding import decode_blocks
from .delimited import HEADER_ROWS, Grid, grids, usual_width
from .excel import cell_text, sheets_in
from .json_records import json_records
from .parquet import parquet_records

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
TABLE_SUFFIXES = (*JSON_SUFFIXES, *DELIMITED_SUFFIXES, ".parquet", ".pq", ".xlsx", ".xlsm")
TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown")
ABOUT = re.compile(
    r"(^|/)_?((read_?me|licen[cs]e)([._-][a-z]{2,6})?|copying|notice|about|changelog|citation)(\.[a-z]+)?$", re.I
)
RECORDS_AT_ONCE = 100

LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell these, but UTF-8 cannot

IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Row:
    origin: str
    """The file, and the place in it: for messages only."""
    cells: dict[str, Any]
    """By heading or key in lower case, or by the column's number from 1."""

    def text(self, field: str | None) -> str:
        value = self.cells.get(field or "")
        require(not isinstance(value, list | dict), f"{self.origin}: '{field}' must be a string.")
        if value is None or value != value:  # NaN marks a missing value too
            return ""
        return LONE_SURROGATE.sub("\ufffd", value if isinstance(value, str) else cell_text(value))


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(field for row in self.rows for field in row.cells))

    def listing(self) -> str:
        """The fields, for a message. Columns without headings are shown by their first cells."""
        first = self.rows[0].cells
        shown = [
            f"column {each} ('{str(first.get(each, ''))[:30]}')" if each.isdigit() else each for each in self.fields
        ]
        return ", ".join(shown[:30])


def heading(name: object) -> str:
    return str(name).strip().lower()


def tables_in(file: File, is_header: IsHeader, encoding: str, ledger: Ledger) -> Iterator[Table] | str:
    """The file's records, a few megabytes at a time; or its text, if neither its name nor its content has records."""
    if file.start.startswith(b"PAR1"):
        return _records(file.name, parquet_records(file))
    if file.start.startswith(b"PK\x03\x04"):
        return (table for name, grid in sheets_in(file) for table in _from_grids(name, [grid], is_header, ledger))

    blocks = decode_blocks(file, encoding, lambda note: ledger.note(note, file.name))
    first = next(blocks)
    blocks, start = chain([first], blocks), first[:1000].lstrip().lower()
    is_web_page = re.match(r"(<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(!doctype html|html|head|body)\b", start, re.DOTALL)
    require(not is_web_page, f"{file.name} is a web page, not a corpus. Check the source's address.")
    is_unnamed = file.suffix not in (*TABLE_SUFFIXES, *TEXT_SUFFIXES)
    if file.suffix in JSON_SUFFIXES or (is_unnamed and re.match(r'\{\s*"|\[\s*[{\["\]]', start)):
        return _records(file.name, json_records(file.name, blocks, is_header))
    if file.suffix in DELIMITED_SUFFIXES:
        return from_text(file.name, blocks, is_header, ledger)
    require(file.suffix not in TABLE_SUFFIXES, f"{file.name} is not what its name says. Save it again.")
    return "".join(blocks)


def from_text(name: str, blocks: Iterable[str], is_header: IsHeader, ledger: Ledger) -> Iterator[Table]:
    return _from_grids(name, grids(name, iter(blocks), is_header), is_header, ledger)


def _from_grids(name: str, parts: Iterable[Grid], is_header: IsHeader, ledger: Ledger) -> Iterator[Table]:
    header: list[str] | None = None
    for grid in filter(None, parts):
        body = grid
        if header is None:
            header, body = _header_and_body(name, grid, is_header, ledger)
        headings = [heading(cell) or str(column) for column, cell in enumerate(header, start=1)]
        twice = [each for each in headings if headings.count(each) > 1 and is_header([each])]
        require(not twice, f"{name} has two columns named '{min(twice, default='')}'. Rename one.")
        # Files that were joined end to end repeat the header.
        yield Table(name, [_row(f"{name}, row {number}", headings, cells) for number, cells in body if cells != header])


def _header_and_body(name: str, grid: Grid, is_header: IsHeader, ledger: Ledger) -> tuple[list[str], Grid]:
    candidates = [place for place, (_, cells) in enumerate(grid[:HEADER_ROWS]) if is_header(cells)]
    if not candidates:
        return [], grid
    # A title may be a heading's word, such as "Speech", but it does not fill a row.
    place = next(
        (each for each in candidates if sum(map(bool, grid[each][1])) >= min(2, usual_width(grid))), candidates[0]
    )
    for number, _ in grid[:place]:
        ledger.drop("above the header", f"{name}, row {number}")
    return grid[place][1], grid[place + 1 :]


def _row(origin: str, headings: list[str], cells: list[str]) -> Row:
    if headings and any(cell.strip() for cell in cells[len(headings) :]):
        raise UserError(
            f"{origin} has {len(cells)} cells under {len(headings)} headings. Quote any that holds the separator."
        )
    return Row(origin, dict(zip(headings, cells, strict=False)) if headings else _numbered(cells))


def _numbered(cells: list[Any]) -> dict[str, Any]:
    return {str(column): cell for column, cell in enumerate(cells, start=1)}


def _records(name: str, records: Iterator[Any]) -> Iterator[Table]:
    behind = 0
    while items := list(islice(records, RECORDS_AT_ONCE)):
        origins = [f"{name}, record {behind + number}" for number in range(1, len(items) + 1)]
        is_alone = behind + len(items) == 1
        yield Table(name, list(map(_record, [name] if is_alone else origins, items, strict=True)))
        behind += len(items)


def _record(origin: str, item: Any) -> Row:
    require(isinstance(item, dict | list | None), f"{origin} is not a JSON object. Give each record as one.")
    cells = _numbered(item) if isinstance(item, list) else {heading(key): each for key, each in (item or {}).items()}
    if isinstance(cells.get("translation"), dict):  # as the Hugging Face hub keeps pairs
        cells |= {heading(language): text for language, text in cells.pop("translation").items()}
    return Row(origin, cells)
