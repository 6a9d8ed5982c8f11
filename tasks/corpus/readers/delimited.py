"""Cut text into rows and cells, whichever separator and quoting it was saved with."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from transformer.errors import UserError

SEPARATORS = "\t,;|"
SAMPLE_ROWS = 200
HEADER_ROWS = 20  # a title and notes may come before it
LINE = re.compile(r"[^\n]*\n|[^\n]+")
QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')

Grid = list[tuple[int, list[str]]]
"""The rows that are not empty, each with its number in the file."""

csv.field_size_limit(2**31 - 1)


def filled(rows: Iterable[tuple[int, list[str]]]) -> Grid:
    return [(number, cells) for number, cells in rows if any(cell.strip() for cell in cells)]


def usual_width(grid: Grid) -> int:
    counts = Counter(len(cells) for _, cells in grid)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def grids(name: str, blocks: Iterator[str], is_header: Callable[[list[str]], bool]) -> Iterator[Grid]:
    """The rows, about a block at a time."""
    text, lines_behind = next(blocks), 0
    separator = max(SEPARATORS, key=lambda each: _plausibility(text, each, is_header))
    for block in blocks:
        # The last row may go on in the next block.
        whole = max((number for number, _ in _quoted(text, separator, strict=False)), default=1) - 1
        end = sum(len(line[0]) for line in islice(LINE.finditer(text), whole))
        yield _cut(name, text[:end], separator, lines_behind)
        text, lines_behind = text[end:] + block, lines_behind + whole
    yield _cut(name, text, separator, lines_behind)


def _cut(name: str, text: str, separator: str, behind: int) -> Grid:
    if '"' not in text:
        return filled(_plain(text, separator, behind))
    try:
        quoted = filled(_quoted(text, separator, behind, strict=True))
    except csv.Error as error:
        plain = filled(_plain(text, separator, behind))
        if separator == "\t" or _is_even(plain):  # its quotes are just text
            return plain
        raise UserError(f"{name}, {error}: a quote is not closed. Quote the cell, and double those in it.") from None
    if separator != "\t":
        return quoted

    # Most tab-separated files have no quoting, and a stray quote must not swallow the rows up to the next one.
    plain = filled(_plain(text, separator, behind))
    if _was_quoted(plain):
        return quoted
    if len(plain) == len(quoted) and all(len(a) == len(b) for (_, a), (_, b) in zip(plain, quoted, strict=True)):
        return plain
    if _is_even(plain) and usual_width(plain) > 1:
        return plain
    return quoted if _is_even(quoted) else plain


def _plausibility(text: str, separator: str, is_header: Callable[[list[str]], bool]) -> tuple[int, float]:
    """The separator that shows the widest header wins, and then the one that most rows agree on."""
    sample = filled(islice(_quoted(text, separator, strict=False), SAMPLE_ROWS))
    if separator == "\t" and usual_width(plain := filled(islice(_plain(text, "\t"), SAMPLE_ROWS))) > 1:
        sample = plain
    width = usual_width(sample)
    agreeing = sum(len(cells) == width for _, cells in sample) / len(sample) if width > 1 else 0
    headers = [len(cells) for _, cells in sample[:HEADER_ROWS] if is_header(cells)]
    # Sentences are full of commas, but hold no tabs.
    return max(headers, default=0), agreeing + (separator == "\t" and (agreeing > 0.5 or bool(headers)))


def _plain(text: str, separator: str, behind: int = 0) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(LINE.finditer(text), start=behind + 1):
        yield number, line[0].removesuffix("\n").split(separator)


def _quoted(text: str, separator: str, behind: int = 0, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    lines = (line[0].replace("\r", " ") for line in LINE.finditer(text))  # the reader refuses a lone one
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict), 1
    try:
        for cells in reader:
            yield behind + number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise csv.Error(f"line {behind + number}") from None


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
