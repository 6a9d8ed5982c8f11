"""Turn a record with HTML in it into plain paragraphs, and leave any other as it was written.

An HTML parser would eat the `&T` of "AT&T" and the middle of "if a<b and c>d". So only known
elements with well-formed attributes, and entities that end in a semicolon, count as markup.
"""

import html
import re
from functools import partial
from html.entities import html5

from .layout import is_scraped, paragraphs, unwrapped

BLOCK_ELEMENTS = (
    *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "div", "dl", "dt"),
    *("figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "head", "header", "hr", "html", "li"),
    *("main", "nav", "ol", "p", "pre", "section", "table", "tbody", "tfoot", "thead", "title", "tr", "ul"),
)
CELL_ELEMENTS = ("td", "th")
INLINE_ELEMENTS = (
    *("a", "abbr", "audio", "b", "big", "cite", "code", "del", "em", "font", "i", "iframe", "img", "ins", "link"),
    *("mark", "meta", "o:p", "q", "s", "small", "source", "span", "strike", "strong", "sub", "sup", "time", "u"),
    *("video", "wbr"),
)
NEVER_CLOSED = {"br", "hr", "wbr", "p", "li", "dd", "dt", "tr", "td", "th"}  # or need not be
ELEMENT = "|".join((*BLOCK_ELEMENTS, *CELL_ELEMENTS, *INLINE_ELEMENTS))
ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+))*\s*/?"""
ENTITY = r"&(?P<entity>\#\d{1,7};|\#x[\da-f]{1,6};|[a-z][a-z\d]*;|nbsp(?![\w=]))"

# No part looks past the next that opens like it, or a text of unclosed ones would take quadratic time.
MARKUP = re.compile(
    rf"""
      `(?P<quoted>[^`\s]{{1,80}})`
    | <!--(?:(?!<!--).)*?-->
    | <(?P<code>script|style){ATTRIBUTES}>(?:(?!<(?P=code)).)*?</(?P=code)>
    | <(?P<closing>/)?(?P<element>{ELEMENT})(?P<attributes>{ATTRIBUTES})>
    | {ENTITY}
    | /p&gt;  # what an editor leaves of a closing tag that lost its "<"
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
PREFORMATTED = re.compile(r"(<pre\b[^<>]*>(?:(?!<pre\b).)*?</pre>)", re.IGNORECASE | re.DOTALL)


def clean(text: str) -> str:
    """Markup goes, and wrapped lines are joined."""
    closed = set(map(str.lower, re.findall(r"</([\w:]+)\s*>", text)))
    # One pass, so that "&lt;b&gt;" stays as the text "<b>".
    without_markup = partial(MARKUP.sub, partial(_replacement, closed))
    if any(_is_layout(each, closed) for each in MARKUP.finditer(text)):
        parts = enumerate(map(without_markup, PREFORMATTED.split(text)))
        tidied = (part.strip("\r\n") if place % 2 else paragraphs(unwrapped(part)) for place, part in parts)
        return "\n\n".join(filter(None, tidied))
    text = without_markup(text).replace("\xa0", " ")
    return paragraphs(unwrapped(text)) if is_scraped(text) else unwrapped(text).strip()


def unescaped(text: str) -> str:
    """With each entity as its character."""
    return re.sub(ENTITY, _character, text, flags=re.IGNORECASE) if "&" in text else text


def _is_text(markup: re.Match[str], closed: set[str]) -> bool:
    """The <A> of Vec<A> has no attribute and is never closed, which a link or an emphasis would be."""
    element = markup["element"]
    if not element or markup["closing"] or markup["attributes"] or element.lower() in closed:
        return bool(markup["quoted"])
    is_type = element == "P" and markup.string[markup.start() - 1 : markup.start()].isalnum()
    return is_type or element.lower() not in NEVER_CLOSED


def _is_layout(markup: re.Match[str], closed: set[str]) -> bool:
    """Whether it shows that the text's white space is a web page's, which means nothing."""
    if markup["entity"]:
        return markup["entity"].startswith("nbsp")
    return not _is_text(markup, closed)


def _replacement(closed: set[str], markup: re.Match[str]) -> str:
    if markup["entity"]:
        return _character(markup)
    if _is_text(markup, closed):
        return markup[0]
    element = (markup["element"] or "").lower()
    return "\n\n" if element in BLOCK_ELEMENTS else " " if element in CELL_ELEMENTS else ""


def _character(markup: re.Match[str]) -> str:
    return html.unescape(markup[0]) if markup["entity"][0] == "#" or markup["entity"] in html5 else markup[0]
