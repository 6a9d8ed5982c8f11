"""Pairs whose sentences are in a temporary file. Memory holds only their keys, about 40 bytes for each."""

import io
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat
from tempfile import TemporaryFile
from typing import Self

import numpy as np
import polars as pl

from ..fingerprints import Hashes, union
from ..ledger import Drop, Ledger
from ..splits import SPLITS
from .pair import Pair

SIDES, HASHES = ("source", "target"), ("source_hash", "target_hash")
SPLIT = pl.Enum(SPLITS)
CHARACTERS = (pl.col("source").str.len_chars() + pl.col("target").str.len_chars()).cast(pl.Int64)
ORIGIN = pl.format("{} {}", "place", "number")


def drop_rows(rows: pl.DataFrame, reason: str, ledger: Ledger) -> None:
    """The rows have `place`, `number` and `characters`."""
    listed = rows.head(ledger.room(reason)).select(ORIGIN, "characters").iter_rows()
    ledger.drop_many(reason, len(rows), int(rows["characters"].sum()), (Drop(reason, *each) for each in listed))


class Spool:
    """Frames in a temporary file, which lasts as long as any of them is wanted."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.edges, self._offsets = [0], [0]
        """Each frame's first row, and its first byte."""
        self._latest, self._lock = (-1, pl.DataFrame()), threading.Lock()

    def add(self, frame: pl.DataFrame) -> None:
        # In this older layout, a string takes its own length and eight bytes.
        frame.write_ipc(data := io.BytesIO(), compat_level=pl.CompatLevel.oldest())
        self._offsets.append(self._offsets[-1] + self._file.write(data.getbuffer()))
        self.edges.append(self.edges[-1] + len(frame))

    def frame(self, number: int) -> pl.DataFrame:
        """It is read and not mapped, because mapped pages count as the process's memory."""
        with self._lock:
            if self._latest[0] != number:
                start, end = self._offsets[number : number + 2]
                self._file.seek(start)
                self._latest = number, pl.read_ipc(self._file.read(end - start))
            return self._latest[1]


@dataclass(frozen=True)
class StoredPairs:
    spool: Spool
    keys: pl.DataFrame
    """row, id, source_hash, target_hash, draw, split and characters, in the order of the rows in the spool."""

    @classmethod
    def of(cls, frames: Iterable[pl.DataFrame]) -> Self:
        spool, keys = Spool(), []
        for frame in frames:
            spool.add(frame.select(*SIDES, pl.col("place").cast(pl.Categorical), "number"))
            keys.append(frame.select("id", *HASHES, "draw", "split", pl.col("characters").cast(pl.UInt32)))
        return cls(spool, pl.concat(keys).with_row_index("row") if keys else pl.DataFrame())

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Pair]:
        for frame in self.frames():
            yield from (Pair(*row) for row in frame.select(*SIDES, _split_name(), ORIGIN).iter_rows())

    def __getitem__(self, place: int) -> Pair:
        """It is quick only in ascending order."""
        row = int(self._rows[place])
        number = bisect_right(self.spool.edges, row) - 1
        source, target, file, line = self.spool.frame(number).row(row - self.spool.edges[number])
        return Pair(source, target, self.keys["split"][place] or "", f"{file} {line}")

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.keys["row"].to_numpy()

    def ids(self) -> Hashes:
        return self.keys["id"].to_numpy().byteswap()

    def hashes(self) -> Hashes:
        """(pairs, 2)"""
        return self.keys.select(HASHES).to_numpy()

    def fingerprint(self) -> Hashes:
        return union(self.keys[each].to_numpy() for each in HASHES)

    def frames(self) -> Iterator[pl.DataFrame]:
        """The keys beside the sentences and their origins, a few megabytes at a time."""
        cuts = self._rows.searchsorted(np.array(self.spool.edges, np.uint32))
        for number, (start, end) in enumerate(pairwise(cuts.tolist())):
            if start < end:
                texts = self.spool.frame(number)[self._rows[start:end] - self.spool.edges[number]]
                yield self.keys[start:end].hstack(texts)

    def origins(self) -> dict[int, str]:
        """By row."""
        return {row: origin for frame in self.frames() for row, origin in frame.select("row", ORIGIN).iter_rows()}

    def where(self, is_wanted: pl.Expr | pl.Series) -> StoredPairs:
        return StoredPairs(self.spool, self.keys.filter(is_wanted))

    def with_splits(self, splits: pl.Expr | pl.Series) -> StoredPairs:
        return StoredPairs(self.spool, self.keys.with_columns(split=splits.cast(SPLIT)))

    def without(
        self, goes: pl.Series | np.ndarray, reason: str, ledger: Ledger, details: Details | None = None
    ) -> StoredPairs:
        goes = pl.Series(goes)
        if not goes.any():
            return self
        gone = self.keys.filter(goes)
        listed = StoredPairs(self.spool, gone.head(ledger.room(reason)))
        rows = zip(listed.origins().values(), listed.keys["characters"], strict=True)
        described = zip(rows, details(listed) if details else repeat(""), strict=False)
        drops = (Drop(reason, origin, characters, detail) for (origin, characters), detail in described)
        ledger.drop_many(reason, len(gone), int(gone["characters"].cast(pl.Int64).sum()), drops)
        return self.where(~goes)


Details = Callable[[StoredPairs], Iterable[str]]
"""Says more about each of some pairs that are dropped."""


def _split_name() -> pl.Expr:
    return pl.col("split").cast(pl.String).fill_null("")
