"""Word files, as they read with every tracked change accepted."""

import io
from typing import Any

from transformer.errors import UserError, brief, require

from ...sources.archives import File

MOST_BYTES = 100 * 2**20
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# A text box is stored twice, and moved text stays at its old place too.
UNSHOWN = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{W}moveFrom", f"{W}del")


def word_text(file: File) -> str:
    """The paragraphs of its body, those in tables too. Headers, footnotes and comments are kept apart from it."""
    import docx
    from lxml import etree

    data = file.office_package(MOST_BYTES, "a Word file")
    try:
        body = docx.Document(io.BytesIO(data)).element.body
    except Exception as error:  # the library raises whatever its parsers do
        raise UserError(f"{file.name} is not a Word file, or is damaged ({brief(error)}). Save it again.") from None
    require(body is not None, f"{file.name} has no body. Save it again.")
    require(not body.getroottree().docinfo.doctype, f"{file.name} may declare XML entities, which are never expanded.")
    etree.strip_elements(body, *UNSHOWN)
    return "\n\n".join(text for paragraph in body.iter(f"{W}p") if (text := _text(paragraph).rstrip()))


def _text(paragraph: Any) -> str:
    """python-docx's own text of a paragraph lacks what was inserted as a tracked change."""
    return "".join(run.text for run in paragraph.iter(f"{W}r") if next(run.iterancestors(f"{W}p")) is paragraph)
