"""Tokenized pairs on disk: the tokenizer, and a Parquet file for each split with a row per pair."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .columns import ROWS, ColumnEncoder
from .pair_tokenizer import PAD
from .pretrained.pairs import AnyPairTokenizer, load_pair_tokenizer

SOURCES = ("source", "source_unfinished", "source_bare")  # a column for each of a source's `casual_variants`
SCHEMA = pa.schema([("id", pa.string()), *((name, ROWS) for name in (*SOURCES, "target"))], metadata={"format": "1"})
BYTES_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Sentences:
    """Sentences of any length, end to end."""

    tokens: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def padded(self, numbers: np.ndarray) -> np.ndarray:
        """A row for each of these sentences, as long as the longest."""
        places = np.arange(self.lengths[numbers].max())
        tokens = self.tokens.take(self.starts[numbers, None] + places, mode="clip")
        return np.where(places < self.lengths[numbers, None], tokens, PAD)


@dataclass(frozen=True)
class PairFolder:
    path: Path
    _mapped: dict[str, tuple[Sentences, Sentences]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def tokenizer(self) -> AnyPairTokenizer:
        return load_pair_tokenizer(self.path)

    @cached_property
    def _encoder(self) -> ColumnEncoder:
        return ColumnEncoder(self.tokenizer())

    def write(self, split: str, pairs: Iterable[pa.RecordBatch]) -> None:
        """Tokenize batches that have the columns `id`, `source` and `target`."""
        encoder, path = self._encoder, self.path / f"{split}.parquet"
        cut = _ahead((batch["id"], encoder.cut(batch)) for batch in _regrouped(pairs))
        with pq.ParquetWriter(path, SCHEMA, write_statistics=False) as writer:
            for table in _ahead(pa.table([ids, *encoder.encode(*pieces)], schema=SCHEMA) for ids, pieces in cut):
                writer.write_table(table)

    def pairs(self, split: str) -> tuple[Sentences, Sentences]:
        """Sources and targets. The sources as written come first, then all of them in each casual variant."""
        if split not in self._mapped:  # sizing asks for them, and then training does
            with pq.ParquetFile(self.path / f"{split}.parquet") as file:
                order = pc.sort_indices(file.read(["id"])["id"]).to_numpy()
                self._mapped[split] = _mapped(file, SOURCES, order), _mapped(file, ("target",), order)
        return self._mapped[split]


def _ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Each next one is made on another thread. Arrow lets go of the interpreter, so the steps overlap."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(lambda: next(items, None))
        while (item := coming.result()) is not None:
            coming = thread.submit(lambda: next(items, None))
            yield item


def _regrouped(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Large, because the distinct words of each are looked up one by one; but not so large as to fill memory."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(each.nbytes for each in waiting) >= BYTES_AT_ONCE:
            yield pa.concat_batches(waiting)
            waiting = []
    if waiting:
        yield pa.concat_batches(waiting)


def _mapped(file: pq.ParquetFile, columns: tuple[str, ...], order: np.ndarray) -> Sentences:
    """The tokens are mapped from a temporary file, so that they need not fit in memory."""
    lengths = [np.zeros(0, np.int32)]
    with TemporaryFile() as scratch:
        for name, group in product(columns, range(file.num_row_groups)):
            column = file.read_row_group(group, [name])[name]
            lengths.append(pc.list_value_length(column).to_numpy())
            scratch.write(pc.list_flatten(column).to_numpy().data)
        scratch.flush()
        tokens = np.asarray(np.memmap(scratch, np.int32, "r")) if scratch.tell() else lengths[0]
    stored = np.concatenate(lengths).reshape(len(columns), len(order))
    starts = stored.cumsum().reshape(stored.shape)
    starts -= stored
    return Sentences(tokens, starts[:, order].ravel(), stored[:, order].ravel())
