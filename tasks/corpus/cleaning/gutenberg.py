"""Take Project Gutenberg's header and footer off a book."""

import re

HEADER_END = re.compile(
    r"^ *(\*{3} ?START OF TH(E|IS) PROJECT GUTENBERG[^*]*\*+|\*END\W*THE SMALL PRINT).*\n", re.I | re.M
)
FOOTER_START = re.compile(r"^ *(\*{3} ?)?(END OF|Ende dieses) (TH(E|IS) )?PROJE[CK]T GUTENBERG", re.I | re.M)
# Credits follow the header, with no marker of their own.
PRODUCERS_NOTE = re.compile(
    r"""\s*( Produced\ by | Transcribed\ (by|from) | (This\ )?e-?(text|book)\ (is|was|prepared|produced)
           | (Note:\s+)?(Project\ Gutenberg\ also\ has | Images\ of\ the\ original\ pages)
           | \[?(Transcriber['’]?s\ )?Notes?:(?=(?:(?!\n\ *\n).){0,500}Project\s+Gutenberg)
       )(?!\w).*?\n\ *\n""",
    re.I | re.S | re.X,
)


def without_gutenberg(text: str) -> str:
    """Any other text comes back as it is."""
    if not any(name in text for name in ("GUTENBERG", "Gutenberg", "SMALL PRINT")):  # much faster than the patterns
        return text
    # The footer goes first, since some editions put the small print there.
    book = text[: footer.start()] if (footer := FOOTER_START.search(text)) else text
    if header := HEADER_END.search(book):
        book = book[header.end() :]
        while note := PRODUCERS_NOTE.match(book):
            book = book[note.end() :]
    return book.strip("\n") + "\n" if header or footer else text
