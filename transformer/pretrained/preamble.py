"""What a pretrained language model reads before a text: its start token, and who spoke when.

Such a model already knows what "Abraham Lincoln, 1862" stands for, where a new embedding would have to be learnt.
Words also go on steering in any runtime that the model is exported to.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ..tokens.steering import NOT_GIVEN, PERIOD_YEARS, Labels
from ..tokens.tokenizer import Tokenizer

HEADING_TOKENS = 32

LabelRows = Sequence[int]


def heading_tokens(positions: int) -> int:
    """The most that a heading may take of a model's positions."""
    return min(HEADING_TOKENS, positions // 4)


def heading(labels: Labels, rows: LabelRows) -> str:
    """A speaker and the middle year of a period, on a line of their own."""
    given = [labels.known[row - 1] for row in rows if row != NOT_GIVEN]
    words = [" ".join(each.split()) if isinstance(each, str) else str(each + PERIOD_YEARS // 2) for each in given]
    return f"{', '.join(words)}\n" if words else ""


@dataclass(frozen=True)
class Preamble:
    tokenizer: Tokenizer
    start: tuple[int, ...] = ()
    """What the model's tokenizer puts before every text, as Llama's does."""
    labels: Labels = field(default_factory=Labels)

    def longest(self, positions: int) -> int:
        return len(self.start) + (heading_tokens(positions) if self.labels.known else 0)

    def added_to(self, tokens: list[int], labels: list[LabelRows], most: int) -> tuple[list[int], list[int]]:
        """The row that the model reads, and for each of `tokens` the place that predicts the token after it.

        `labels` are each token's, or just the first's. Where they change, a document starts, and gets its heading.
        """
        first, boundary = self._heading(labels[0], most), self.tokenizer.boundary
        row = [*(self.start or [boundary]), *first] if tokens[0] == boundary else [*self.start, *first, tokens[0]]
        places = [len(row) - 1]
        for place, token in enumerate(tokens[1:], 1):
            row.append(token)
            if place < len(labels) and labels[place] != labels[place - 1]:
                more = self._heading(labels[place], most)
                row += more if len(row) + len(more) + len(tokens) - place - 1 <= most else []
            places.append(len(row) - 1)
        return row, places

    def _heading(self, rows: LabelRows, positions: int) -> list[int]:
        return self.tokenizer.encode([heading(self.labels, rows)])[0][-heading_tokens(positions) :]

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # nothing in it changes, and a tokenizer is slow to copy
