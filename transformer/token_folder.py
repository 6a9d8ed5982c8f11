"""A tokenized corpus on disk: the tokenizer, and a Parquet file for each split with a row per document."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .tokenizer import Tokenizer

SCHEMA = pa.schema([("id", pa.string()), ("tokens", pa.list_(pa.int32()))], metadata={"format": "1"})


@dataclass(frozen=True)
class TokenFolder:
    path: Path

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.load(self.path)

    def write(self, split: str, documents: Iterable[pa.RecordBatch]) -> None:
        """Tokenize batches that have the columns `id` and `text`."""
        tokenizer = self.tokenizer()
        with pq.ParquetWriter(self.path / f"{split}.parquet", SCHEMA) as writer:
            for batch in documents:
                tokens = tokenizer.encode(batch["text"].to_pylist())
                writer.write_table(pa.table({"id": batch["id"], "tokens": tokens}, schema=SCHEMA))

    def stream(self, split: str) -> np.ndarray:
        """The split's documents end to end, with the boundary token before, between and after them."""
        documents = pq.read_table(self.path / f"{split}.parquet", columns=["tokens"])["tokens"]
        edges = np.cumsum([0, *pc.list_value_length(documents).to_pylist()])
        return np.insert(pc.list_flatten(documents).to_numpy(), edges, self.tokenizer().boundary)
