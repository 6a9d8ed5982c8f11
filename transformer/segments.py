"""Cut a text into pieces like those that a translator was trained on, and join their translations."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from .text_stream import SENTENCE_END

# Where to cut a sentence that is too long, best first: after a clause, after a word, anywhere.
CUTS = [re.compile(pattern) for pattern in (r"[,;:]\s|[、，；：]", r"\s", r".")]
UNSPACED_LANGUAGES = ("ja", "zh")

Scored = tuple[float, str]


def sentences(line: str) -> list[str]:
    ends = [end.end() for end in SENTENCE_END.finditer(line) if re.match(r"\W*\w", line[end.end() : end.end() + 20])]
    return [line[start:end] for start, end in pairwise([0, *ends, len(line)])]


@dataclass(frozen=True)
class Reach:
    """What a translator can take at once. Given more, it would leave some out."""

    sentences: int = 1
    tokens: int = 100
    growth: float = 2.0
    """The most tokens that it writes for each that it reads, with ten to spare."""

    def limit(self, source_tokens: int) -> int:
        return round(self.growth * source_tokens) + 10

    def pieces(self, line: str, count: Callable[[str], int]) -> list[str]:
        """All of the line, in order. `count` gives a text's tokens."""
        parts = sentences(line)
        groups = ("".join(parts[first : first + self.sentences]) for first in range(0, len(parts), self.sentences))
        return [piece for group in groups for piece in self._halved(group.strip(), count)]

    def _halved(self, text: str, count: Callable[[str], int]) -> Iterator[str]:
        if len(text) > 1 and count(text) > self.tokens:
            middle = len(text) // 2
            options = ([each.end() for each in cut.finditer(text[:-1])] for cut in (SENTENCE_END, *CUTS))
            central = ([end for end in ends if abs(end - middle) <= 0.8 * middle] for ends in options)
            place = min(next(filter(None, central)), key=lambda end: abs(end - middle))
            yield from self._halved(text[:place].strip(), count)
            yield from self._halved(text[place:].strip(), count)
        elif text:
            yield text


def translate_whole(
    texts: Sequence[str],
    pieces_of: Callable[[str], list[str]],
    search: Callable[[list[str]], list[list[Scored]]],
    language: str,
    keep: int = 1,
) -> list[list[str]]:
    """The `keep` best translations of each text, line for line. `search` gives those of each piece."""
    # A terminal hands over bytes that are not text as lone surrogates, which have no UTF-8.
    lines_of = (text.encode(errors="replace").decode().split("\n") for text in texts)
    cut = [[pieces_of(" ".join(line.split())) for line in lines] for lines in lines_of]
    distinct = list(dict.fromkeys(piece for lines in cut for pieces in lines for piece in pieces))
    # A piece that comes out as nothing is handed back, which at least loses nothing.
    found = {
        piece: [(score, text) for score, text in options if text] or [(0.0, piece)]
        for piece, options in zip(distinct, search(distinct), strict=True)
    }

    def joined(parts: list[list[Scored]], between: str) -> list[Scored]:
        best = parts[0] if parts else [(0.0, "")]
        for options in parts[1:]:
            both = [(a + b, first + between + second) for (a, first), (b, second) in product(best, options)]
            best = sorted(both, reverse=True)[:keep]
        return best

    space = "" if language in UNSPACED_LANGUAGES else " "
    whole = [joined([joined([found[each] for each in pieces], space) for pieces in lines], "\n") for lines in cut]
    return [list(dict.fromkeys(text for _, text in options)) for options in whole]
