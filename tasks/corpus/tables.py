"""Read any file of records as a table of text. Documents and pairs both come from these."""

import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from transformer.errors import UserError, require

from .archives import MOST_FILE_BYTES, File
from .decoding import READABLE, decode
from .delimited import Grid, cut, filled, usual_width
from .ledger import Ledger

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
TABLE_SUFFIXES = (*JSON_SUFFIXES, *DELIMITED_SUFFIXES, ".parquet", ".pq", ".xlsx", ".xlsm")
TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown")
ABOUT = re.compile(r"(^|/)_?(read_?me|licen[cs]e|copying|notice|about|changelog|citation)([._-][a-z]{2,6})*$", re.I)
HEADER_ROWS = 20  # a title and notes may come before it

LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell these, but UTF-8 cannot
WHITESPACE = re.compile(r"\s*")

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
        if value is None or value != value:
            return ""
        return LONE_SURROGATE.sub("\ufffd", value if isinstance(value, str) else _spelt(value))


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
        shown = [f"{each} ('{str(first.get(each, ''))[:30]}')" if each.isdigit() else each for each in self.fields]
        return ", ".join(shown[:30])

    def named(self, field: str, setting: str) -> str:
        require(
            heading(field) in self.fields,
            f"{self.name} has no field '{field}'. Set {setting} to one of: {self.listing()}.",
        )
        return heading(field)


def heading(name: object) -> str:
    return str(name).strip().lower()


def tables_in(file: File, is_header: IsHeader, encoding: str, ledger: Ledger) -> list[Table] | str:
    """The file's tables; or its text, if neither its name nor its content makes it one."""
    if file.data.startswith(b"PAR1"):
        return [_records(file.name, _parquet_records(file))]
    if file.data.startswith(b"PK\x03\x04"):
        return [from_grid(name, grid, is_header, ledger) for name, grid in _sheets(file) if grid]

    text = decode(file.name, file.data, encoding, lambda note: ledger.note(note, file.name))
    start = text[:1000].lstrip().lower()
    is_web_page = re.match(r"(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype html|html|head|body)\b", start, re.DOTALL)
    require(not is_web_page, f"{file.name} is a web page, not a corpus. Check the source's address.")
    is_unnamed = file.suffix not in (*TABLE_SUFFIXES, *TEXT_SUFFIXES)
    if file.suffix in JSON_SUFFIXES or (is_unnamed and re.match(r'\{\s*"|\[\s*[{\["\]]', start)):
        return [_records(file.name, _json_records(file.name, text, is_header))]
    if file.suffix in DELIMITED_SUFFIXES:
        return [from_text(file.name, text, is_header, ledger)]
    require(file.suffix not in TABLE_SUFFIXES, f"{file.name} is not what its name says. Save it again.")
    return text


def from_text(name: str, text: str, is_header: IsHeader, ledger: Ledger) -> Table:
    return from_grid(name, cut(name, text, is_header), is_header, ledger)


def from_grid(name: str, grid: Grid, is_header: IsHeader, ledger: Ledger) -> Table:
    width = usual_width(grid)
    # A title may be a heading's word, such as "Speech", but it does not fill a row.
    candidates = [place for place, (_, cells) in enumerate(grid[:HEADER_ROWS]) if is_header(cells)]
    wide = [place for place in candidates if sum(map(bool, grid[place][1])) >= min(2, width)]
    if not candidates:
        rows = [Row(f"{name}, row {number}", _numbered(cells)) for number, cells in grid]
        return Table(name, rows)

    place = (wide or candidates)[0]
    header = grid[place][1]
    headings = [heading(cell) or str(column) for column, cell in enumerate(header, start=1)]
    twice = {each for each in headings if headings.count(each) > 1 and is_header([each])}
    require(not twice, f"{name} has two columns named '{min(twice, default='')}'. Rename one.")
    for number, _ in grid[:place]:
        ledger.drop("above the header", f"{name}, row {number}")

    rows = []
    for number, cells in grid[place + 1 :]:
        require(
            not any(cell.strip() for cell in cells[len(header) :]),
            f"{name}, row {number} has {len(cells)} cells under {len(header)} headings. "
            "Quote any cell that holds the separator.",
        )
        if cells != header:  # files that were joined end to end repeat it
            rows.append(Row(f"{name}, row {number}", dict(zip(headings, cells, strict=False))))
    return Table(name, rows)


def _numbered(cells: list[Any]) -> dict[str, Any]:
    return {str(column): cell for column, cell in enumerate(cells, start=1)}


def _records(name: str, records: Iterable[Any]) -> Table:
    items, rows = list(records), []
    for number, item in enumerate(items, start=1):
        origin = name if len(items) == 1 else f"{name}, record {number}"
        require(isinstance(item, dict | list | None), f"{origin} is not a JSON object. Give each record as one.")
        cells = _numbered(item) if isinstance(item, list) else {heading(k): v for k, v in (item or {}).items()}
        if isinstance(cells.get("translation"), dict):  # as the Hugging Face hub keeps pairs
            cells |= {heading(language): text for language, text in cells.pop("translation").items()}
        rows.append(Row(origin, cells))
    return Table(name, rows)


def _json_records(name: str, text: str, is_header: IsHeader) -> Iterator[Any]:
    """From one value for a JSON file, and one a line for JSON Lines. Numbers keep their spelling."""
    decoder, position = json.JSONDecoder(strict=False, parse_int=str, parse_float=str), 0
    while (space := WHITESPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except (json.JSONDecodeError, RecursionError) as error:
            raise UserError(f"{name} is not valid JSON ({error}). Mend or remove the file.") from None
        yield from _unwrapped(name, value, is_header)


def _unwrapped(name: str, value: Any, is_header: IsHeader) -> list[Any]:
    """The records of an array, or of a wrapper such as {"Items": [...]}; or else the value as one record."""
    if isinstance(value, list):
        return [value] if value and all(isinstance(item, str) for item in value) else value
    if not isinstance(value, dict) or is_header([key for key, item in value.items() if isinstance(item, str)]):
        return [value]
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)}
    known = {key: item for key, item in lists.items() if is_header(list(item[0]))} or lists
    require(len(known) <= 1, f"{name} has records under {' and '.join(known)}. Save those to use by themselves.")
    return next(iter(known.values()), [value])


def _parquet_records(file: File) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    size = 0
    try:
        for batch in pq.ParquetFile(pa.BufferReader(file.data)).iter_batches(64):
            size += batch.nbytes
            require(size <= MOST_FILE_BYTES, f"{file.name} unpacks to over {MOST_FILE_BYTES >> 30} GB. Split it.")
            yield from batch.to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{file.name} is cut short or damaged ({error}). Fetch or save it again.") from None


def _sheets(file: File) -> list[tuple[str, Grid]]:
    import openpyxl

    sheets = []
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which are no matter here
            book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record the wrong size
                cells = ([_spelt(value) for value in row] for row in sheet.iter_rows(values_only=True))
                sheets.append((f"{file.name}, sheet {sheet.title}", filled(enumerate(cells, start=1))))
    except Exception as error:  # the library raises whatever its parsers do
        raise UserError(f"{file.name} is not an Excel workbook ({error}). {READABLE}.") from None
    return sheets


def _spelt(value: object) -> str:
    """A typed cell as a person would write it."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str):  # Excel keeps a carriage return as _x000D_
        return value.replace("_x000D_", "")
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)
