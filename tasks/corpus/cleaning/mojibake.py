"""Mend text that was read in the wrong encoding before it was saved, such as â€” for a dash."""

import re


def mended(text: str) -> str:
    if text.isascii():
        return text
    from ftfy import fix_encoding  # slow to load, and a run with nothing to do reads nothing

    # A line at a time, because a file may be pasted together from garbled and sound parts.
    fixed = "\n".join(
        line if line.isascii() else fix_encoding(line, fix_c1_controls=False) for line in text.split("\n")
    )
    return text if fixed == text else fixed


def signs_of_garbling() -> str:
    """The pattern that ftfy looks for before it mends a line, for engines that search a whole column at once."""
    from ftfy.badness import BADNESS_RE

    # The pattern is verbose. Outside a class of characters, its white space and comments mean nothing.
    return re.sub(r"(\[(?:\\.|[^]\\])*\]|\\.)|#.*|[ \n]", r"\1", BADNESS_RE.pattern)
