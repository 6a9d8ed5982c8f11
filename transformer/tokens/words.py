"""Split text into words and punctuation, and put the spaces back."""

from collections.abc import Sequence

# A straight quote looks the same at both ends, so an opening one keeps the white space before it.
WORD = r"""\s+["'](?=\w)|\n+|\d+(?:[.,:]\d+)+|\w+(?:['’]\w+)*|--|[^\w\s]"""

NO_SPACE_BEFORE = tuple(".,;:!?)]}%…”’\"'-–—/ \n。、，！？）」』")
NO_SPACE_AFTER = tuple("([{$“‘-–—/\n。、，！？（「『")


def join_words(words: Sequence[str]) -> str:
    return "".join(
        f" {word}" if before and _spaced(before, word) else word
        for before, word in zip(["", *words], words, strict=False)
    )


def _spaced(before: str, word: str) -> bool:
    opens_a_quote = before[0].isspace()
    return not (opens_a_quote or before.endswith(NO_SPACE_AFTER) or word.startswith(NO_SPACE_BEFORE))
