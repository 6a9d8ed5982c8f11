"""The tags in WMT's and IWSLT's files. They are not well-formed XML: an & or a < may stand bare in a sentence."""

import re

from transformer.errors import require

from ...cleaning.markup import unescaped
from ..formats import Opened

MOST_CHARACTERS = 100 * 2**20
AROUND = "doc|docno|text|p|hl|h1|headline|dateline|chapter|speaker|mteval|srcset|refset|tstset"
LABELS = "url|keywords|speaker|talkid|title|description|reviewer|translator|docno"
# A line that is only a tag, or a label between two. wikiextractor leaves a > in a title as it is.
TAG_LINE = re.compile(rf"""\s*+(<(\?xml|/?({AROUND}))\b([^<>]*|.*")>|<(?P<label>{LABELS})\b.*</(?P=label)>)\s*""", re.I)
OPENING = re.compile(r"\s*<(doc[ >]|url>|chapter id=|speaker id=)", re.I)
SEGMENT = re.compile(r"<seg\b(?P<attributes>[^<>]*?)(?:/>|>(?P<text>(?:(?!<seg\b).)*?)</seg\s*>)", re.I | re.S)


def starts_with_a_tag_line(text: str) -> bool:
    return bool(OPENING.match(text[:1000]))


def tagged_text(found: Opened) -> str:
    text = found.whole(MOST_CHARACTERS)
    require("<!ENTITY" not in text, f"{found.name} declares XML entities, which are never expanded. Write them out.")
    return text


def segments_in(found: Opened) -> list[tuple[str, str]]:
    """The id and the sentence of each <seg>."""
    text = tagged_text(found)
    segments = [(_id(each["attributes"]), " ".join((each["text"] or "").split())) for each in SEGMENT.finditer(text)]
    are_closed = len(segments) == len(re.findall(r"<seg\b", text, re.I))
    require(are_closed, f"{found.name} has a <seg> that is not closed. Fetch the file again.")
    return [(id, unescaped(sentence)) for id, sentence in segments]


def _id(attributes: str) -> str:
    return found[1] if (found := re.search(r"""\bid=["']?([^"'\s]*)""", attributes)) else ""
