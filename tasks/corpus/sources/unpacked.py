"""A source's files in a temporary folder, for a reader that needs two of them open at once."""

import io
import itertools
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from .archives import File, each_file

START_BYTES = 8192


@dataclass(frozen=True, eq=False)
class Unpacked:
    name: str
    path: Path

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @property
    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(START_BYTES)

    @contextmanager
    def open(self) -> Iterator[File]:
        with self.path.open("rb") as stream:
            yield File(self.name, stream)


@contextmanager
def unpacked(sources: Sequence[Path]) -> Iterator[list[Unpacked]]:
    """An archive's limits are met here, before anything is parsed. A file that is not packed stays where it is."""
    with TemporaryDirectory() as folder:
        numbers = itertools.count()

        def keep(_: str, stream: IO[bytes]) -> Path:
            if isinstance(raw := getattr(stream, "raw", None), io.FileIO) and isinstance(raw.name, str):
                return Path(raw.name)
            path = Path(folder, str(next(numbers)))
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            return path

        yield [Unpacked(name, path) for source in sources for name, path in each_file(source, keep)]
