"""Tokenized pairs on disk: the tokenizer, and a Parquet file for each split with a row per pair."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .casual import casual_variants
from .pair_tokenizer import PAD, PairTokenizer

SOURCES = ("source", "source_unfinished", "source_bare")  # a column for each of a source's `casual_variants`
SCHEMA = pa.schema(
    [("id", pa.string()), *((name, pa.list_(pa.int32())) for name in (*SOURCES, "target"))], metadata={"format": "1"}
)


@dataclass(frozen=True)
class Sentences:
    """Sentences of any length, end to end."""

    tokens: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        lengths = pc.list_value_length(column).to_numpy()
        return cls(pc.list_flatten(column).to_numpy(), lengths.cumsum() - lengths, lengths)

    def padded(self, numbers: np.ndarray) -> np.ndarray:
        """A row for each of these sentences, as long as the longest."""
        places = np.arange(self.lengths[numbers].max())
        tokens = self.tokens.take(self.starts[numbers, None] + places, mode="clip")
        return np.where(places < self.lengths[numbers, None], tokens, PAD)


@dataclass(frozen=True)
class PairFolder:
    path: Path

    def tokenizer(self) -> PairTokenizer:
        return PairTokenizer.load(self.path)

    def write(self, split: str, pairs: Iterable[pa.RecordBatch]) -> None:
        """Tokenize batches that have the columns `id`, `source` and `target`."""
        tokenizer = self.tokenizer()
        with pq.ParquetWriter(self.path / f"{split}.parquet", SCHEMA) as writer:
            for batch in pairs:
                sources = map(
                    tokenizer.encode_sources, zip(*map(casual_variants, batch["source"].to_pylist()), strict=True)
                )
                targets = tokenizer.target.encode(batch["target"].to_pylist())
                writer.write_table(pa.table([batch["id"], *sources, targets], schema=SCHEMA))

    def pairs(self, split: str) -> tuple[Sentences, Sentences]:
        """Sources and targets. The sources as written come first, then all of them in each casual variant."""
        table = pq.read_table(self.path / f"{split}.parquet").sort_by("id")
        sources = pa.chunked_array([chunk for name in SOURCES for chunk in table[name].chunks])
        return Sentences.of(sources), Sentences.of(table["target"])
