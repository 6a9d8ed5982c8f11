"""Read any file of records as tables of text. Documents and pairs both come from these."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain, islice, zip_longest
from typing import Any, Self

from transformer.errors import UserError, brief, require

from ...ledger import Ledger
from ..formats import Format, Opened
from .delimited import HEADER_ROWS, Grid, grids, usual_width
from .excel import cell_text, sheets_in
from .json_records import json_records
from .parquet import parquet_records

RECORDS_AT_ONCE, ROWS_AT_ONCE = 100, 2000
MOST_COLUMNS = 2000
LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell these, but UTF-8 cannot

IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    """Some of a file's records, column by column."""

    name: str
    columns: dict[str, Sequence[Any]]
    """By heading or key in lower case, or by the column's number from 1. A record that lacks a cell has None."""
    numbers: Sequence[int]
    """Each record's number in its file."""
    unit: str = "row"
    """What the numbers count. A file's only record needs none."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        fields = dict.fromkeys(field for part in parts for field in part.columns)
        columns = {field: list(chain.from_iterable(part.cells(field) for part in parts)) for field in fields}
        numbers = list(chain.from_iterable(part.numbers for part in parts))
        return cls(parts[0].name, dict(columns), numbers, parts[0].unit)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def fields(self) -> list[str]:
        return list(self.columns)

    def origin(self, place: int) -> str:
        """The file, and the place in it: for messages only."""
        return f"{self.name}, {self.unit} {self.numbers[place]}" if self.unit else self.name

    def cells(self, field: str) -> Sequence[Any]:
        return self.columns.get(field) or [None] * len(self)

    def is_usual(self, field: str) -> bool:
        """A column that few rows have is the overflow of a sentence with the separator in it."""
        return 2 * self.cells(field).count(None) <= len(self)

    def is_nested(self, field: str) -> bool:
        return any(isinstance(cell, list | dict) for cell in self.cells(field))

    def text(self, field: str, place: int) -> str:
        value = self.columns[field][place] if field in self.columns else None
        if isinstance(value, list | dict):
            raise UserError(f"{self.origin(place)}: '{field}' must be a string.")
        if value is None or value != value:  # NaN marks a missing value too
            return ""
        return encodable(value if isinstance(value, str) else cell_text(value))

    def texts(self, field: str) -> Sequence[str]:
        cells = self.cells(field)
        try:
            "".join(cells).encode()  # the quickest way to learn that each is sound text already
        except TypeError, UnicodeEncodeError:
            return [self.text(field, place) for place in range(len(self))]
        return cells

    def listing(self) -> str:
        """The fields, for a message. Columns without headings are shown by their first cells."""
        shown = [
            f"column {field} ('{brief(cells[0] or '', 30)}')" if field.isdigit() else brief(field, 40)
            for field, cells in islice(self.columns.items(), 30)
        ]
        return ", ".join(shown)


def encodable(text: str) -> str:
    return LONE_SURROGATE.sub("\ufffd", text)


def heading(name: object) -> str:
    return encodable(str(name).strip().lower())


def tables_in(found: Opened, is_header: IsHeader, ledger: Ledger) -> Iterator[Table]:
    """A few megabytes at a time. Any text but JSON is taken for delimited."""
    match found.format:
        case Format.PARQUET:
            yield from from_records(found.name, parquet_records(found.file))
        case Format.EXCEL:
            for name, grid in sheets_in(found.file):
                yield from _from_grids(name, [grid], is_header, ledger)
        case Format.JSON:
            yield from from_records(found.name, json_records(found.name, found.blocks, is_header))
        case _:
            yield from from_text(found.name, found.blocks, is_header, ledger)


def from_text(name: str, blocks: Iterable[str], is_header: IsHeader, ledger: Ledger) -> Iterator[Table]:
    return _from_grids(name, grids(name, iter(blocks), is_header), is_header, ledger)


def _from_grids(name: str, parts: Iterable[Grid], is_header: IsHeader, ledger: Ledger) -> Iterator[Table]:
    header: list[str] | None = None
    for grid in filter(None, parts):
        body = grid
        if header is None:
            header, body = _header_and_body(name, grid, is_header, ledger)
            require(len(header) <= MOST_COLUMNS, f"{name} has over {MOST_COLUMNS:,} columns, which is the limit.")
        headings = [heading(cell) or str(column) for column, cell in enumerate(header, start=1)]
        twice = [each for each in headings if headings.count(each) > 1 and is_header([each])]
        require(not twice, f"{name} has two columns named '{min(twice, default='')}'. Rename one.")
        # Files that were joined end to end repeat the header.
        for rows in batched((row for row in body if row[1] != header), ROWS_AT_ONCE, strict=False):
            yield _table(name, headings, rows)


def _header_and_body(name: str, grid: Grid, is_header: IsHeader, ledger: Ledger) -> tuple[list[str], Grid]:
    candidates = [place for place, (_, cells) in enumerate(grid[:HEADER_ROWS]) if is_header(cells)]
    if not candidates or _is_like_the_next(grid[candidates[0] :], is_header):
        return [], grid
    # A title may be a heading's word, such as "Speech", but it does not fill a row.
    place = next(
        (each for each in candidates if sum(map(bool, grid[each][1])) >= min(2, usual_width(grid))), candidates[0]
    )
    for number, _ in grid[:place]:
        ledger.drop("above the header", f"{name}, row {number}")
    return grid[place][1], grid[place + 1 :]


def _is_like_the_next(grid: Grid, is_header: IsHeader) -> bool:
    """Each row may have the codes of its languages, which look like headings."""
    (_, first), (_, second) = grid[0], grid[min(1, len(grid) - 1)]
    return first != second and is_header([a for a, b in zip(first, second, strict=False) if a == b and a])


def _table(name: str, headings: list[str], rows: Sequence[tuple[int, list[str]]]) -> Table:
    numbers, cells = zip(*rows, strict=True)
    most = len(headings) or MOST_COLUMNS
    for number, row in rows if max(map(len, cells)) > most else ():
        if "".join(row[most:]).strip():
            cause = (
                f"{len(row)} cells under {most} headings" if headings else f"over {most:,} cells, which is the limit"
            )
            raise UserError(f"{name}, row {number} has {cause}. Quote any that holds the separator.")
    fields = headings or map(str, range(1, most + 1))
    return Table(name, dict(zip(fields, zip_longest(*cells), strict=False)), numbers)


def from_records(name: str, records: Iterator[Any], unit: str = "record") -> Iterator[Table]:
    behind = 0
    while items := list(islice(records, RECORDS_AT_ONCE)):
        numbers = range(behind + 1, behind + len(items) + 1)
        is_alone, behind = behind + len(items) == 1, behind + len(items)
        for number, item in zip(numbers, items, strict=True):
            if not (item is None or isinstance(item, (dict, list))):
                origin = name if is_alone else f"{name}, record {number}"
                raise UserError(f"{origin} is not a JSON object. Give each record as one.")
        objects = [dict(enumerate(item, start=1)) if isinstance(item, list) else item or {} for item in items]
        yield Table(name, _columns(objects), numbers, "" if is_alone else unit)


def _columns(objects: list[dict[Any, Any]]) -> dict[str, Sequence[Any]]:
    columns: dict[str, Sequence[Any]] = {}
    for key in dict.fromkeys(chain.from_iterable(objects)):
        field, cells = heading(key), [each.get(key) for each in objects]
        if field == "translation" and all(cell is None or isinstance(cell, dict) for cell in cells):
            columns |= _columns([cell or {} for cell in cells])  # as the Hugging Face hub keeps pairs
        elif field in columns:  # under another letter case
            columns[field] = [old if new is None else new for old, new in zip(columns[field], cells, strict=True)]
        else:
            columns[field] = cells
    return columns
