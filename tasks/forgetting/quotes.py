"""Recognize where forgotten text is quoted, and blank it out."""

import re
from collections.abc import Iterable
from typing import Any

from ..corpus.fingerprints import SHINGLE_BYTES, found_in, shingles, union
from ..corpus.hashing import letters
from ..corpus.selection import Example
from ..corpus.text_folder import Entry

BLANK = "[forgotten]"
NAME = re.compile("“[^“”]*”")  # as a verdict writes one
OPENING_WORDS, OPENING_LETTERS = 6, 15  # a sample starts with a few words of a test text
TELLING_TITLE = 15  # letters; a shorter title counts only where it stands alone


class Quotes:
    def __init__(self, examples: Iterable[Example | Entry]) -> None:
        self._whole, self._openings, self._titles, hashes = set[bytes](), set[bytes](), set[bytes](), []
        for each in examples:
            self._whole |= {letters(each.name), *(letters(text) for text in each.texts if len(text) < 1000)}
            hashes += [shingles(text) for text in each.texts if len(letters(text)) >= SHINGLE_BYTES]
            if len(each.texts) == 1:
                words = each.texts[0].split()
                self._openings |= {_opening(words[start : start + OPENING_WORDS]) for start in range(len(words))}
                self._titles |= {title for title in [letters(each.name)] if len(title) >= TELLING_TITLE}
        self._whole.discard(b"")
        self._openings.discard(b"")
        self._shingles = union(hashes)

    def in_line(self, line: str) -> bool:
        key, parts = letters(line), [line, *re.split("[“”→|]|Sample: ", line)]
        return (
            any(letters(part) in self._whole or _opening(part.split()) in self._openings for part in parts)
            or any(title in key for title in self._titles)
            or (len(key) >= SHINGLE_BYTES and bool(found_in(shingles(line), self._shingles).any()))
        )

    def blanked_text(self, text: str) -> str:
        """Where only a name in a line is the trouble, the rest of the line stays."""
        lines = (NAME.sub(lambda name: BLANK if self.in_line(name[0]) else name[0], line) for line in text.split("\n"))
        return "\n".join(BLANK if self.in_line(line) else line for line in lines)

    def blanked(self, value: Any) -> Any:
        """Any value of JSON. A translation goes with its source, whether they share a row or a place in two lists."""
        match value:
            case str():
                return self.blanked_text(value)
            case {"rows": [header, *rows]}:
                return value | {
                    "rows": [header, *(row if self.blanked(row) == row else [BLANK] * len(row) for row in rows)]
                }
            case {"sources": sources, "references": references}:
                goes = [self.blanked(list(pair)) != list(pair) for pair in zip(sources, references, strict=True)]
                return {
                    key: [BLANK if go else each for go, each in zip(goes, column, strict=True)]
                    for key, column in value.items()
                }
            case dict():
                return {key: self.blanked(each) for key, each in value.items()}
            case list():
                return [self.blanked(each) for each in value]
        return value


def _opening(words: list[str]) -> bytes:
    key = letters("".join(words[:OPENING_WORDS]))
    return key if len(words) >= OPENING_WORDS and len(key) >= OPENING_LETTERS else b""
