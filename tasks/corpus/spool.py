"""Keep texts on disk, so that a corpus need not fit in memory."""

import hashlib
import os
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile

from transformer.tokens.tokenizer import stretches

BLOCK_CHARACTERS = 4_000_000


class Spool:
    """A temporary file that lasts as long as any text in it is wanted."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, text: str) -> Stored:
        blocks, hashed = [], hashlib.sha256()
        for block in stretches(text, BLOCK_CHARACTERS):
            data = block.encode()
            hashed.update(data)
            blocks.append((self._file.seek(0, os.SEEK_END), self._file.write(data), len(block)))
        return Stored(self, tuple(blocks), len(text), hashed.hexdigest()[:16])

    def read(self, start: int, size: int) -> str:
        self._file.seek(start)
        return self._file.read(size).decode()


@dataclass(frozen=True)
class Stored:
    spool: Spool
    blocks: tuple[tuple[int, int, int], ...]
    """Where each starts, its bytes and its characters."""
    length: int
    id: str

    def between(self, start: int, end: int) -> Iterator[str]:
        """These characters, a block at a time."""
        for place, size, characters in self.blocks:
            if start < characters and end > 0:
                yield self.spool.read(place, size)[max(0, start) : end]
            start, end = start - characters, end - characters

    def __str__(self) -> str:
        return "".join(self.between(0, self.length))
