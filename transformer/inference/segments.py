"""Cut a text into pieces like those that a translator was trained on, and join their translations."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from ..config import Decoding
from ..errors import require
from ..tokens.languages import primary_language
from .text_stream import SENTENCE_END

# Where to cut a sentence that is too long, best first: after a clause, after a word, anywhere.
CUTS = [re.compile(pattern) for pattern in (r"[,;:]\s|[、，；：]", r"\s", r".")]
UNSPACED_LANGUAGES = ("ja", "jpn", "zh", "zho", "cmn", "yue")

Scored = tuple[float, str]


def sentences(line: str) -> list[str]:
    ends = [end.end() for end in SENTENCE_END.finditer(line) if re.match(r"\W*\w", line[end.end() : end.end() + 20])]
    return [line[start:end] for start, end in pairwise([0, *ends, len(line)])]


@dataclass(frozen=True)
class LengthLimits:
    """How long a source a translator can take at once, and how long a translation it may write."""

    sentences: int = 1
    tokens: int = 100
    growth: float = 2.0
    """The most tokens that it writes for each that it reads, with ten to spare."""

    def most_tokens(self, source_tokens: int) -> int:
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


class PieceTranslator(ABC):
    """Translates any text, line for line, by translating its pieces."""

    @property
    @abstractmethod
    def languages(self) -> tuple[str, str]: ...

    @abstractmethod
    def _pieces(self, line: str) -> list[str]: ...

    @abstractmethod
    def _search(self, texts: list[str], config: Decoding, keep: int) -> list[list[Scored]]:
        """The `keep` best translations of each piece."""

    def translate(self, texts: Sequence[str], config: Decoding | None = None) -> list[str]:
        return [best for (best,) in self.alternatives(texts, 1, config)]

    def alternatives(self, texts: Sequence[str], count: int, config: Decoding | None = None) -> list[list[str]]:
        """Up to `count` translations of each text, best first."""
        require(not isinstance(texts, str), "Give a list of texts, even for one.")
        # A terminal hands over bytes that are not text as lone surrogates, which have no UTF-8.
        lines_of = (text.encode(errors="replace").decode().split("\n") for text in texts)
        cut = [[self._pieces(" ".join(line.split())) for line in lines] for lines in lines_of]
        distinct = list(dict.fromkeys(piece for lines in cut for pieces in lines for piece in pieces))
        searched = self._search(distinct, (config or Decoding()).wide_enough_for(count), count)
        # A piece that comes out as nothing is handed back, which at least loses nothing.
        found = {
            piece: [(score, text) for score, text in options if text] or [(0.0, piece)]
            for piece, options in zip(distinct, searched, strict=True)
        }

        space = "" if primary_language(self.languages[1]) in UNSPACED_LANGUAGES else " "
        by_line = ([_joined([found[each] for each in pieces], space, count) for pieces in lines] for lines in cut)
        return [list(dict.fromkeys(text for _, text in _joined(lines, "\n", count))) for lines in by_line]


def _joined(parts: list[list[Scored]], between: str, keep: int) -> list[Scored]:
    best = parts[0] if parts else [(0.0, "")]
    for options in parts[1:]:
        both = [(a + b, first + between + second) for (a, first), (b, second) in product(best, options)]
        best = sorted(both, reverse=True)[:keep]
    return best
