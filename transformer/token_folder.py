"""A tokenized corpus on disk: the tokenizer, and a Parquet file for each split with a row per document."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .labels import Passage
from .tokenizer import Tokenizer

SCHEMA = pa.schema(
    [("id", pa.string()), ("speaker", pa.string()), ("year", pa.int32()), ("tokens", pa.list_(pa.int32()))],
    metadata={"format": "1"},
)


@dataclass(frozen=True)
class Stream:
    """A split's documents end to end, with the boundary token before, between and after them."""

    tokens: np.ndarray
    starts: np.ndarray
    """The place of the boundary token before each document."""
    documents: list[Passage]
    """Each one's speaker and year, without its text."""


@dataclass(frozen=True)
class TokenFolder:
    path: Path

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.load(self.path)

    def write(self, split: str, documents: Iterable[pa.RecordBatch]) -> None:
        """Tokenize batches that have the columns `id`, `speaker`, `year` and `text`."""
        tokenizer = self.tokenizer()
        with pq.ParquetWriter(self.path / f"{split}.parquet", SCHEMA) as writer:
            for batch in documents:
                tokens = tokenizer.encode(batch["text"].to_pylist())
                writer.write_table(pa.table([*batch.select(SCHEMA.names[:-1]).columns, tokens], schema=SCHEMA))

    def stream(self, split: str) -> Stream:
        table = pq.read_table(self.path / f"{split}.parquet")
        edges = np.cumsum([0, *pc.list_value_length(table["tokens"]).to_pylist()])
        return Stream(
            tokens=np.insert(pc.list_flatten(table["tokens"]).to_numpy(), edges, self.tokenizer().boundary),
            starts=edges[:-1] + np.arange(len(table)),
            documents=[Passage("", **row) for row in table.select(["speaker", "year"]).to_pylist()],
        )
