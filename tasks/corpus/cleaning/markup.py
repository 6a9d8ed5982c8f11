"""Turn a transcript with HTML in it into plain paragraphs.

An HTML parser would eat the `&T` of "AT&T" and the middle of "if a<b and c>d". So only known
elements with well-formed attributes, and entities that end in a semicolon, count as markup.
"""

import html
import re
from html.entities import html5

BLOCK_ELEMENTS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer"
    "|h[1-6]|head|header|hr|html|li|main|nav|ol|p|pre|section|table|tbody|tfoot|thead|title|tr|ul"
)
CELL_ELEMENTS = "td|th"
INLINE_ELEMENTS = (
    "a|abbr|audio|b|big|cite|code|del|em|font|i|iframe|img|ins|link|mark|meta|o:p|q|s|small|source"
    "|span|strike|strong|sub|sup|time|u|video|wbr"
)
ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+))*\s*/?"""

MARKUP = re.compile(
    rf"""
      <!--.*?-->
    | <(?P<code>script|style){ATTRIBUTES}>.*?</(?P=code)>
    | </?(?:(?P<block>{BLOCK_ELEMENTS})|(?P<cell>{CELL_ELEMENTS})|{INLINE_ELEMENTS}){ATTRIBUTES}>
    | &(?P<entity>\#\d{{1,7}};|\#x[\da-f]{{1,6}};|[a-z][a-z\d]*;|nbsp(?![\w=]))
    | /p&gt;  # what an editor leaves of a closing tag that lost its "<"
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def clean(transcript: str) -> str:
    # One pass, so that "&lt;b&gt;" stays as the text "<b>".
    return paragraphs(MARKUP.sub(_replacement, transcript))


def paragraphs(text: str) -> str:
    """Each line as a paragraph of single-spaced words, with one blank line between them."""
    return "\n\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def _replacement(markup: re.Match[str]) -> str:
    if entity := markup["entity"]:
        return html.unescape(markup[0]) if entity[0] == "#" or entity in html5 else markup[0]
    return "\n" if markup["block"] else " " if markup["cell"] else ""
