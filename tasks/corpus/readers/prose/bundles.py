"""Text files that hold many documents, with a marker between them."""

import re
from collections.abc import Iterator

from ...cleaning.markup import unescaped
from ..parallel.segments import TAG_LINE, starts_with_a_tag_line

# Between quotes it is only spoken of, as in a tokenizer's code.
END_OF_TEXT = re.compile(r"""<\|(?:(?<!["'`]<\|)(?:end|start)oftext\|>|(?:end|start)oftext\|>(?!["'`]))""")
# wikiextractor, WMT and IWSLT open a document with <doc>, and IWSLT's older files with <url>.
DOC, URL = (re.compile(rf"^[ \t]*(?=<{name}[ >])", re.I | re.M) for name in ("doc", "url"))
SEGMENT_TAG = re.compile(r"((?<![ \t])[ \t]++)?</?seg\b[^<>]*>[ \t]*", re.I)


def documents_in(text: str, is_tagged: bool = False) -> Iterator[tuple[str, str, str]]:
    """Each one's title, speaker and text. A text without markers is one document, as it is."""
    if is_tagged or starts_with_a_tag_line(text):
        for part in (DOC if DOC.search(text) else URL).split(text):
            lines = (SEGMENT_TAG.sub("", line) for line in part.split("\n") if not TAG_LINE.fullmatch(line))
            if body := unescaped("\n".join(lines)).strip():
                yield _labelled("title", part), _labelled("speaker", part), body
    elif END_OF_TEXT.search(text):
        yield from (("", "", part.strip()) for part in END_OF_TEXT.split(text) if part.strip())
    else:
        yield "", "", text


def _labelled(name: str, part: str) -> str:
    found = re.search(rf'^<doc [^\n]*?\b{name}="([^\n]*?)"[ >]|<{name}>([^<\n]*)</', part[:5000], re.I)
    return unescaped(found[1] or found[2] or "").strip() if found else ""
