"""Who spoke and when, as rows of an embedding table.

They are added to every token's vector, so they steer every window of a text and cost no tokens.
"""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ..errors import UserError, require

PERIOD_YEARS = 5  # years share a row, since one alone has too few speeches to learn from
NOT_GIVEN = 0


@dataclass(frozen=True)
class Passage:
    text: str
    speaker: str = ""
    year: int = 0


@dataclass(frozen=True)
class Labels:
    """Speakers, and the first years of periods, in the order of their rows."""

    known: tuple[str | int, ...] = ()

    def including(self, passages: Iterable[Passage]) -> "Labels":
        """New labels go at the end, so that the rows of a parent model keep their meaning."""
        found = [label for each in passages for label in (each.speaker, each.year - each.year % PERIOD_YEARS) if label]
        return Labels(tuple(dict.fromkeys([*self.known, *found])))

    @cached_property
    def _speakers(self) -> dict[str, int]:
        return {label.casefold(): row for row, label in enumerate(self.known, 1) if isinstance(label, str)}

    @cached_property
    def _periods(self) -> dict[int, int]:
        return {label: row for row, label in enumerate(self.known, 1) if isinstance(label, int)}

    def rows(self, speaker: str, year: int) -> tuple[int, int]:
        """The speaker's row, if it has one, and that of the nearest period."""
        return self._speakers.get(speaker.casefold(), NOT_GIVEN), self._period_row(year)

    def _period_row(self, year: int) -> int:
        if not year or not self._periods:
            return NOT_GIVEN
        return self._periods[min(self._periods, key=lambda start: abs(start + PERIOD_YEARS // 2 - year))]

    def require_known(self, speaker: str, year: int) -> None:
        if speaker and speaker.casefold() not in self._speakers:
            require(self._speakers, "This model learnt no speakers. Train one with steering: true, on named speeches.")
            raise UserError(
                f"This model knows no speaker '{speaker}'. The nearest: {', '.join(self._nearest(speaker))}."
            )
        if year:
            require(self._periods, "This model learnt no years. Train one with steering: true, on dated speeches.")
            first, last = min(self._periods), max(self._periods) + PERIOD_YEARS - 1
            require(first <= year <= last, f"This model knows the years {first} to {last}, not {year}.")

    def _nearest(self, speaker: str) -> list[str]:
        def likeness(name: str) -> float:
            """To the whole name or one word of it, so that a surname finds its owners."""
            parts = [name, *name.split()]
            return max(difflib.SequenceMatcher(None, speaker.casefold(), part).ratio() for part in parts)

        return [str(self.known[self._speakers[name] - 1]) for name in sorted(self._speakers, key=likeness)[::-1][:3]]
