"""PDFs that have a text layer."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

from transformer.errors import UserError, brief, require

from ...cleaning.layout import ends_a_sentence, paragraphs, unwrapped
from ...ledger import Ledger, visible_length
from ...sources.archives import File
from ..records.tables import encodable

MOST_BYTES, MOST_PAGES = 200 * 2**20, 5000
SCAN_CHARACTERS = 60  # a scanned page may still have a stamp or a number as text
GAP, INDENT = 1.3, 5  # between paragraphs: this many times the usual spacing, or an indent of this many points
PAGE_NUMBER = re.compile(r"[-–— ]*(page )?\d+( (of|/) \d+)?[-–— ]*", re.I)

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each small fault that it mends


class Line(NamedTuple):
    text: str
    x: float
    y: float
    """In points, from the foot of the page."""


def pdf_text(file: File, ledger: Ledger) -> str:
    from ftfy.fixes import fix_latin_ligatures

    pages, scans = _pages(file)
    require(
        2 * scans <= len(pages),
        f"{file.name} is scanned: {scans:,} of its {len(pages):,} pages are pictures, with no text layer. "
        "Run OCR on it first.",
    )
    if scans:
        ledger.note("could not read pages that are pictures", file.name)
    text = "\n".join(line for page in _without_running_heads(pages) for line in _with_blank_lines(page))
    if lost := sum(visible_length(line.text) for page in pages for line in page) - visible_length(text):
        ledger.drop("running heads", file.name, lost)
    return paragraphs(unwrapped(fix_latin_ligatures(encodable(text.replace("\0", "")))))


def _pages(file: File) -> tuple[list[list[Line]], int]:
    """The lines of each page, and how many of the pages are pictures."""
    import pypdf

    data = file.whole(MOST_BYTES, "a PDF")
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        require(len(pages) <= MOST_PAGES, f"{file.name} has over {MOST_PAGES:,} pages, which is the limit. Split it.")
        lines = list(map(_lines, pages))
        lengths = (sum(len(line.text) for line in each) for each in lines)
        bare = (page for page, length in zip(pages, lengths, strict=True) if length < SCAN_CHARACTERS)
        scans = sum(bool(len(page.images)) for page in bare)
    except UserError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise UserError(f"{file.name} has a password. Save it without one.") from None
    except Exception as error:  # the library raises whatever a damaged file leads it to
        raise UserError(f"{file.name} is cut short or damaged ({brief(error)}). Fetch or save it again.") from None
    return lines, scans


def _lines(page: Any) -> list[Line]:
    """In the order in which they are drawn, which follows the columns."""
    starts: list[tuple[float, float]] = []
    is_open = False

    def visit(text: str, outer: list[float], inner: list[float], *_: object) -> None:
        nonlocal is_open
        for number, part in enumerate(text.split("\n")):
            is_open = is_open and not number
            if part.strip() and not is_open:
                x, y = (inner[4] * outer[axis] + inner[5] * outer[2 + axis] + outer[4 + axis] for axis in (0, 1))
                starts.append((x, y))
                is_open = True

    texts = [line.strip() for line in page.extract_text(visitor_text=visit).split("\n") if line.strip()]
    if len(starts) != len(texts):  # the visitor hears an embedded form's text twice
        starts = [(0, -number) for number in range(len(texts))]
    return [Line(text, *start) for text, start in zip(texts, starts, strict=True)]


def _with_blank_lines(page: list[Line]) -> Iterator[str]:
    steps = [above.y - line.y for above, line in pairwise(page)]
    usual = median_low([step for step in steps if step > 0] or [0])
    yield from (line.text for line in page[:1])
    for (above, line), step in zip(pairwise(page), steps, strict=True):
        is_indented = step > 0 and line.x > above.x + INDENT and ends_a_sentence(above.text)
        yield f"\n{line.text}" if step > GAP * usual or is_indented else line.text


def _without_running_heads(pages: list[list[Line]]) -> Iterator[list[Line]]:
    """A page's number, and a line at its top or foot that most pages have, would land in mid-sentence."""
    downwards = [sorted(page, key=lambda line: -line.y) for page in pages]
    edges = [{line: re.sub(r"\d+", "0", line.text) for line in (*page[:2], *page[-2:])} for page in downwards]
    counts = Counter(text for each in edges for text in set(each.values()))
    fewest = max(2, 0.4 * len(pages))
    for page, ordered, edge in zip(pages, downwards, edges, strict=True):
        gone = {line for line, text in edge.items() if counts[text] >= fewest and not ends_a_sentence(text)}
        gone |= {line for line in (*ordered[:1], *ordered[-1:]) if PAGE_NUMBER.fullmatch(line.text)}
        yield [line for line in page if line not in gone]
