"""The real text that the cases are made of, and what a case is."""

import gzip
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from tasks.corpus.conversion import build_corpus
from tasks.corpus.splits import SplitConfig

SPEECHES, CLEAN_SPEECHES, SPEECH_CHARACTERS = 150, 100, 12_000
PAIRS = 8000
NEWCOMERS = ("Barack Obama", "Andrew Johnson")  # the first corpus has nothing of theirs

Rows = list[dict[str, str]]


@dataclass(frozen=True)
class Material:
    folder: Path

    @cached_property
    def whole_speeches(self) -> Rows:
        """In random order."""
        rows = list(build_corpus([self.folder / "speeches/miller_center_speeches.tgz"], SplitConfig()).records())
        return Random(0).sample(
            [{key: each[key] for key in ("title", "speaker", "date", "text")} for each in rows], len(rows)
        )

    @cached_property
    def _speeches(self) -> Rows:
        return [each | {"text": each["text"][:SPEECH_CHARACTERS]} for each in self.whole_speeches]

    @property
    def clean_speeches(self) -> Rows:
        """No source ever has these."""
        return self._speeches[:CLEAN_SPEECHES]

    @property
    def speeches(self) -> Rows:
        return [each for each in self._speeches[CLEAN_SPEECHES:] if each["speaker"] not in NEWCOMERS]

    def speeches_of(self, speaker: str) -> Rows:
        return [each for each in self._speeches[CLEAN_SPEECHES:] if each["speaker"] == speaker]

    @cached_property
    def captions(self) -> Rows:
        rows = self._multi30k("train")
        return Random(0).sample(rows, len(rows))

    @cached_property
    def clean_captions(self) -> Rows:
        """No source ever has these."""
        return self._multi30k("test_2016_flickr")

    def _multi30k(self, split: str) -> Rows:
        files = (self.folder / f"multi30k/{split}.{language}.gz" for language in ("en", "fr"))
        sides = (gzip.decompress(file.read_bytes()).decode().splitlines() for file in files)
        return [{"en": english, "fr": french} for english, french in zip(*sides, strict=True)]

    def tatoeba(self, archive: str = "tatoeba/fra-eng.zip", member: str = "fra.txt") -> Rows:
        lines = zipfile.ZipFile(self.folder / archive).read(member).decode().splitlines()
        return [dict(zip(("en", "fr"), line.split("\t"), strict=False)) for line in Random(0).sample(lines, len(lines))]

    @cached_property
    def german(self) -> str:
        return (self.folder / "heine/3498-8.txt").read_text("latin-1")[20_000:-1000]

    @cached_property
    def shakespeare(self) -> str:
        return (self.folder / "shakespeare/input.txt").read_text("utf-8")


@dataclass(frozen=True)
class Scene:
    """What a case may use."""

    material: Material
    before: Rows
    """The champion's source."""
    unused: Rows
    tests: Rows
    """The champion's test split."""
    random: Random


@dataclass(frozen=True)
class Case:
    name: str
    is_good: bool
    source: Callable[[Scene], Rows]
    first: Callable[[Rows], Rows] | None = None
    """Makes the champion's source from all the rows, if it is not the usual one."""
    clean: Callable[[Rows, Rows], Rows] | None = None
    """Picks from the clean set, given the new source, if that has moved away from some of it."""
    budget: float = 1
