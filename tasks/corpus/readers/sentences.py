"""Tell sentences from the scores, ids and labels that come beside them."""

import re
from collections.abc import Iterable

from ..languages import CODES

MOSTLY = 0.8
FEWEST_LABELS = 3  # a column of labels has each at least this often, on average
LANGUAGE = rf"(?:{'|'.join(code for code in CODES if len(code) <= 3)}|[a-z]{{3}}(?=_))(?:[_-][A-Za-z]{{2,4}})*"
NUMBERS, IDS, LANGUAGE_CODES = "numbers", "ids", "language codes"
PATTERNS = {
    "scores": re.compile(r"[-+]?\d*[.,]\d+([eE][-+]?\d+)?"),
    NUMBERS: re.compile(r"[-+#]?\d[\d.,:/TZ+%-]*( \d\d?:[\d:]+)?"),
    "web addresses": re.compile(r"(https?://|www\.)\S+"),
    "file names": re.compile(r"[\w./\\-]+\.[a-z][a-z\d]{1,4}", re.ASCII),
    LANGUAGE_CODES: re.compile(rf"(\S+\t)?{LANGUAGE}([\t ]{LANGUAGE})*"),
    IDS: re.compile(r"(?=\D*\d)[\w.:#/<>\t-]+", re.ASCII),
    "attributions": re.compile(r"CC.BY.*"),
}


def instead_of_sentences(cells: Iterable[str]) -> str:
    """What most of the cells are, such as "scores"; or nothing, if they may be sentences or words."""
    filled = [text for cell in cells if (text := cell.strip())]
    for kind, pattern in PATTERNS.items() if filled else ():
        if sum(len(cell) < 2000 and bool(pattern.fullmatch(cell)) for cell in filled) >= MOSTLY * len(filled):
            return kind
    distinct = set(filled)
    are_words = all(re.fullmatch(r"[\w.\t-]{1,40}", cell, re.ASCII) for cell in distinct)
    return "labels" if filled and are_words and FEWEST_LABELS * len(distinct) <= len(filled) else ""
