"""PDFs that have a text layer."""

import io
import logging
import re
from collections import Counter

from transformer.errors import UserError, brief, require

from ...cleaning.layout import paragraphs, unwrapped
from ...ledger import Ledger, visible_length
from ...sources.archives import File
from ..records.tables import encodable

MOST_BYTES, MOST_PAGES = 200 * 2**20, 5000
SCAN_CHARACTERS = 20  # a scanned page may still have a stamp or a number as text
PAGE_NUMBER = re.compile(r"[-–— ]*(page )?\d+( (of|/) \d+)?[-–— ]*", re.I)

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each small fault that it mends


def pdf_text(file: File, ledger: Ledger) -> str:
    from ftfy.fixes import fix_latin_ligatures

    pages, scans = _pages(file)
    require(
        2 * scans <= len(pages),
        f"{file.name} is scanned: {scans:,} of its {len(pages):,} pages are pictures, with no text layer. "
        "Run OCR on it first.",
    )
    if scans:
        ledger.note("left out pages that are only pictures", file.name)
    text = "\n".join(line for page in _without_running_heads(pages) for line in page)
    if lost := sum(visible_length(line) for page in pages for line in page) - visible_length(text):
        ledger.drop("running heads", file.name, lost)
    return paragraphs(unwrapped(fix_latin_ligatures(encodable(text.replace("\0", "")))))


def _pages(file: File) -> tuple[list[list[str]], int]:
    """The lines of each page, and how many of the pages are pictures."""
    import pypdf

    data = file.whole(MOST_BYTES, "a PDF")
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        require(len(pages) <= MOST_PAGES, f"{file.name} has over {MOST_PAGES:,} pages, which is the limit. Split it.")
        texts = [page.extract_text() for page in pages]
        bare = (page for page, text in zip(pages, texts, strict=True) if visible_length(text) < SCAN_CHARACTERS)
        scans = sum(bool(len(page.images)) for page in bare)
    except UserError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise UserError(f"{file.name} has a password. Save it without one.") from None
    except Exception as error:  # the library raises whatever a damaged file leads it to
        raise UserError(f"{file.name} is cut short or damaged ({brief(error)}). Fetch or save it again.") from None
    return [[line.strip() for line in text.split("\n") if line.strip()] for text in texts], scans


def _without_running_heads(pages: list[list[str]]) -> list[list[str]]:
    """A page's number, and a line at its top or foot that most pages have, would land in mid-sentence."""

    def edges(page: list[str]) -> dict[int, str]:
        places = {0, 1, len(page) - 2, len(page) - 1} & set(range(len(page)))
        return {place: re.sub(r"\d+", "0", page[place]) for place in places}

    counts = Counter(line for page in pages for line in set(edges(page).values()))
    running = {line for line, count in counts.items() if count >= max(3, 0.4 * len(pages))}
    kept = []
    for page in pages:
        gone = {place for place, line in edges(page).items() if line in running and len(page) > 4}
        gone |= {place for place in (0, len(page) - 1) if page and PAGE_NUMBER.fullmatch(page[place])}
        kept.append([line for place, line in enumerate(page) if place not in gone])
    return kept
