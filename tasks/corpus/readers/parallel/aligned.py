"""Two files that have a line, a segment or a cue each for every pair."""

from collections.abc import Iterator

from transformer.errors import UserError, require

from ..formats import Format, Opened
from ..prose.subtitles import cues_in
from .batches import Batch, split_named_in
from .segments import TAG_LINE, segments_in, starts_with_a_tag_line

CUE_MILLISECONDS = 500  # by which two cues may start apart


def aligned(first: Opened, second: Opened) -> Iterator[Batch]:
    source, target = _Side(first), _Side(second)
    _require_same_marks(source, target)
    split, behind = split_named_in(first.name), 0
    while count := min(source.waiting(), target.waiting()):
        numbers = range(behind + 1, behind + count + 1)
        yield Batch(source.take(count), target.take(count), split, f"{first.name}, {source.unit}", numbers)
        behind += count

    for side in (source, target):
        while side.take(side.waiting()):
            pass
    require(
        source.count == target.count or source.filled == target.filled,  # an editor may leave empty lines at the end
        f"{first.name} has {source.filled:,} {source.unit}s and {second.name} has {target.filled:,}. "
        f"Aligned files need a {source.unit} each for every pair.",
    )


class _Side:
    def __init__(self, found: Opened) -> None:
        self.name, self.unit = found.name, "line"
        self.marks: list[str] = []
        """The ids of its segments."""
        self.starts: list[int] = []
        """The times of its cues."""
        self.count = 0
        self.filled = 0
        """The count up to the last that is not empty."""
        self._blocks, self._lines = self._read(found), list[str]()
        self.waiting()

    def waiting(self) -> int:
        """How many can be taken now. There are none only at the end."""
        while not self._lines and (lines := next(self._blocks, None)) is not None:
            last = next((place for place in range(len(lines), 0, -1) if lines[place - 1].strip()), 0)
            self.filled = self.count + last if last else self.filled
            self._lines, self.count = lines, self.count + len(lines)
        return len(self._lines)

    def take(self, count: int) -> list[str]:
        taken, self._lines = self._lines[:count], self._lines[count:]
        return taken

    def _read(self, found: Opened) -> Iterator[list[str]]:
        if found.format is Format.SEGMENTS:
            segments = segments_in(found)
            self.unit, self.marks = "segment", [id for id, _ in segments]
            yield [sentence for _, sentence in segments]
        elif found.format is Format.SUBTITLES:
            cues = cues_in(found)
            self.unit, self.starts = "cue", [start for start, _ in cues]
            yield [" ".join(lines) for _, lines in cues]
        else:
            require(
                found.format in (Format.TEXT, Format.JSON),  # a sentence may start as JSON does
                f"{found.name} is {found.format}, which cannot be aligned with another file. Give a line a sentence.",
            )
            yield from self._lines_of(found.blocks)

    def _lines_of(self, blocks: Iterator[str]) -> Iterator[list[str]]:
        rest, has_tags = "", False
        for number, block in enumerate(blocks):
            if number == 0 and starts_with_a_tag_line(block):
                self.unit, has_tags = "sentence", True
            *lines, rest = (rest + block).split("\n")  # splitlines() would also break at U+2028, within a sentence
            require(len(rest) < 2**26, f"{self.name} has a line of over 64 MB, which is the limit.")
            yield [line for line in lines if not TAG_LINE.fullmatch(line)] if has_tags else lines
        yield [rest] if rest and not (has_tags and TAG_LINE.fullmatch(rest)) else []


def _require_same_marks(source: _Side, target: _Side) -> None:
    """Equal counts do not show that the same things were left out of both."""
    ids = (ours != theirs for ours, theirs in zip(source.marks, target.marks, strict=False))
    times = (abs(ours - theirs) > CUE_MILLISECONDS for ours, theirs in zip(source.starts, target.starts, strict=False))
    for what, differences in (("id", ids), ("time", times)):
        for number in (number for number, differs in enumerate(differences, start=1) if differs):
            raise UserError(
                f"{source.name} and {target.name} are not aligned: {source.unit} {number:,} has another {what} in each."
            )
