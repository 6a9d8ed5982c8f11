"""A tokenized corpus on disk: the tokenizer, and a Parquet file for each split with a row per document."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .steering import Passage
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
        """In the order of the documents' ids, and mapped from a temporary file, so that it need not fit in memory."""
        with pq.ParquetFile(self.path / f"{split}.parquet") as file, TemporaryFile() as scratch:
            rows = file.read(["id", "speaker", "year"]).to_pylist()
            lengths = np.concatenate([pc.list_value_length(column) for column in _token_columns(file)])
            order = sorted(range(len(rows)), key=lambda number: rows[number]["id"])
            edges = np.cumsum([0, *(lengths[order] + 1)])

            tokens = np.memmap(scratch, np.int32, "w+", shape=edges[-1] + 1)
            tokens[edges] = self.tokenizer().boundary
            documents = (document.values.to_numpy() for column in _token_columns(file) for document in column)
            for start, document in zip(edges[np.argsort(order)] + 1, documents, strict=True):
                tokens[start : start + len(document)] = document
        return Stream(tokens, edges[:-1], [Passage("", rows[each]["speaker"], rows[each]["year"]) for each in order])


def _token_columns(file: pq.ParquetFile) -> Iterator[pa.ChunkedArray]:
    return (file.read_row_group(group, ["tokens"])["tokens"] for group in range(file.num_row_groups))
