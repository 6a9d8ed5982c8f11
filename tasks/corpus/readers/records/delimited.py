"""Cut text into rows and cells, whichever separator and quoting it was saved with."""

import csv
import io
import re
from _csv import Reader
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from transformer.errors import UserError, require

SEPARATORS = "\t,;|"
SAMPLE_ROWS = 200
HEADER_ROWS = 20  # a title and notes may come before it
LONGEST_ROW = 2**28  # characters
UNCLOSED = "a quote is not closed. Quote the cell, and double those in it."
QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')

Grid = list[tuple[int, list[str]]]
"""The rows that are not empty, each with the number that a spreadsheet gives it. A row may have many lines."""

csv.field_size_limit(2**31 - 1)


def filled(rows: Iterable[tuple[int, list[str]]]) -> Grid:
    return [(number, cells) for number, cells in rows if "".join(cells).strip()]


def usual_width(grid: Grid) -> int:
    counts = Counter(len(cells) for _, cells in grid)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def grids(name: str, blocks: Iterator[str], is_header: Callable[[list[str]], bool]) -> Iterator[Grid]:
    """The rows, about a block at a time."""
    text, rows_behind = next(blocks), 0
    separator = max(SEPARATORS, key=lambda each: _plausibility(text, each, is_header))
    for block in blocks:
        end = _start_of_last_row(text, separator)  # which may go on in the next block
        require(len(text) - end <= LONGEST_ROW, f"{name}, row {rows_behind + 1}: {UNCLOSED}")
        rows = _cut(name, text[:end], separator, rows_behind)
        yield filled(rows)
        text, rows_behind = text[end:] + block, rows_behind + len(rows)
    yield filled(_cut(name, text, separator, rows_behind))


def _start_of_last_row(text: str, separator: str) -> int:
    whole_lines = text.rfind("\n") + 1
    if not _has_a_quoted_cell(text, separator):
        return whole_lines
    reader = _reader(text, separator, strict=False)
    ends = [0, 0, *(reader.line_num for _ in reader)]
    *_, rest = text.split("\n", ends[-2])
    # A stray quote in a file that has no quoting is never closed.
    lines = rest.split("\n")[:-1]
    is_stray = separator == "\t" and len(lines) > SAMPLE_ROWS and all("\t" in line for line in lines)
    return whole_lines if is_stray else len(text) - len(rest)


def _has_a_quoted_cell(text: str, separator: str) -> bool:
    """A quote in the middle of a cell is only text."""
    return '"' in text and (separator != "\t" or text[0] == '"' or '\t"' in text or '\n"' in text)


def _cut(name: str, text: str, separator: str, behind: int) -> Grid:
    """With the empty rows too, since they count."""
    if not _has_a_quoted_cell(text, separator):
        return _plain(text, separator, behind)
    try:
        quoted = list(_quoted(text, separator, behind, strict=True))
    except csv.Error as error:
        plain = _plain(text, separator, behind)
        if separator == "\t" or _is_even(filled(plain)):  # its quotes are just text
            return plain
        raise UserError(f"{name}, {error}: {UNCLOSED}") from None
    if separator != "\t":
        return quoted
    plain = _plain(text, separator, behind)
    return quoted if _is_quoting(filled(plain), filled(quoted)) else plain


def _is_quoting(plain: Grid, quoted: Grid) -> bool:
    """Most tab-separated files have no quoting, and a stray quote must not swallow the rows up to the next one."""
    if _was_quoted(plain):
        return True
    if len(plain) == len(quoted) and all(len(a) == len(b) for (_, a), (_, b) in zip(plain, quoted, strict=True)):
        return False
    return _is_even(quoted) and not (_is_even(plain) and usual_width(plain) > 1)


def _plausibility(text: str, separator: str, is_header: Callable[[list[str]], bool]) -> tuple[int, float]:
    """The separator that shows the widest header wins, and then the one that most rows agree on."""
    sample = filled(islice(_quoted(text, separator, strict=False), SAMPLE_ROWS))
    start = "\n".join(text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS])
    if separator == "\t" and usual_width(plain := filled(_plain(start, "\t"))) > 1:
        sample = plain
    width = usual_width(sample)
    agreeing = sum(len(cells) == width for _, cells in sample) / len(sample) if width > 1 else 0
    headers = [len(cells) for _, cells in sample[:HEADER_ROWS] if is_header(cells)]
    # Sentences are full of commas, but hold no tabs.
    return max(headers, default=0), agreeing + (separator == "\t" and (agreeing > 0.5 or bool(headers)))


def _plain(text: str, separator: str, behind: int = 0) -> Grid:
    lines = text.removesuffix("\n").split("\n") if text else []
    return list(enumerate([line.split(separator) for line in lines], start=behind + 1))


def _reader(text: str, separator: str, *, strict: bool) -> Reader:
    lines = io.StringIO(text.replace("\r", " "), newline="\n")  # the reader refuses a lone carriage return
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _quoted(text: str, separator: str, behind: int = 0, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    number = behind
    try:
        for number, cells in enumerate(_reader(text, separator, strict=strict), start=behind + 1):
            yield number, cells
    except csv.Error:
        raise csv.Error(f"row {number + 1}") from None


def _is_even(grid: Grid) -> bool:
    """Whether all rows are as wide, from the first that has the usual width. A title may come before it."""
    widths, width = [len(cells) for _, cells in grid], usual_width(grid)
    return set(widths[widths.index(width) :]) == {width} if widths else True


def _was_quoted(plain: Grid) -> bool:
    """Whether a program added the quotes. It would put them round all text, or only where there is a reason."""
    cells = [cell for _, row in plain for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    if not all(map(QUOTED.fullmatch, with_quotes)):
        return False
    needed = all(re.search('[",;]', cell[1:-1]) for cell in with_quotes)
    return needed or not any(re.search(r"[^\W\d]", cell) for cell in cells if '"' not in cell)
