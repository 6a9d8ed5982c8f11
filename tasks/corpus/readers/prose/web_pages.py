"""Saved HTML pages."""

from collections.abc import Iterator
from typing import Any

from transformer.errors import require

from ...cleaning.markup import BLOCK_ELEMENTS, CELL_ELEMENTS
from ..formats import Opened

MOST_CHARACTERS = 50 * 2**20
BLOCKS = set(BLOCK_ELEMENTS)
AROUND_THE_TEXT = (
    "//head | //script | //style | //noscript | //template | //svg | //iframe | //nav | //aside | //button | //select"
    " | //dialog | //*[@hidden] | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='dialog']"
    " | //footer | //header[not(ancestor::article or ancestor::main)]"
)


def page_in(found: Opened) -> tuple[str, str]:
    """Its title, and its text without the menus and footers that it marks as such."""
    from lxml import etree, html

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True)
    root = etree.fromstring(found.whole(MOST_CHARACTERS).encode(), parser)
    is_cut = any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log)  # the parser only stops
    require(not is_cut, f"{found.name} has elements over 2,048 deep, which is the limit. Close its tags.")
    if root is None:
        return "", ""
    title = root.findtext("head/title") or ""
    for element in root.xpath(AROUND_THE_TEXT):
        element.clear(keep_tail=True)
    main = root.xpath("(//main | //*[@role='main'])[1]") or root.xpath("//article[count(//article) = 1]") or [root]
    return title, "\n\n".join(filter(None, _paragraphs(main[0])))


def _paragraphs(root: Any) -> Iterator[str]:
    from lxml import etree

    pieces, walk = list[str](), etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in BLOCKS or element is root:
            yield " ".join("".join(pieces).split())
            pieces = []
        if event == "end":
            pieces.append((" " if element.tag in CELL_ELEMENTS else "") + (element.tail or ""))
        elif element.tag == "pre":
            yield "".join(element.itertext()).strip("\n")
            walk.skip_subtree()
        else:
            pieces.append(element.text or "")
