"""A converted corpus on disk, of documents or of pairs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .fingerprints import Hashes, union
from .ledger import Ledger

FORMAT = 1
GROUP_CHARACTERS = 2_000_000  # in a row group, which is what writing and reading hold at once


class AnyCorpus(Protocol):
    @property
    def ledger(self) -> Ledger: ...

    def summary(self) -> str: ...

    def records(self) -> Iterator[dict[str, str]]: ...

    def as_text(self) -> Iterator[str]: ...


@dataclass(frozen=True)
class TextFolder:
    path: Path

    def write_rows(self, name: str, rows: Iterable[dict[str, Any]], columns: dict[str, pa.DataType]) -> None:
        schema = pa.schema(columns, metadata={"format": str(FORMAT)})
        with pq.ParquetWriter(self.path / f"{name}.parquet", schema, write_statistics=["split"]) as writer:
            group: list[dict[str, Any]] = []
            characters = 0
            for row in rows:
                group.append(row)
                characters += sum(len(value) for value in row.values() if isinstance(value, str))
                if characters > GROUP_CHARACTERS:
                    writer.write_table(pa.Table.from_pylist(group, schema))
                    group, characters = [], 0
            writer.write_table(pa.Table.from_pylist(group, schema))

    def write_fingerprints(self, split: str, hashes: Iterable[Hashes]) -> None:
        np.save(self.path / f"{split}.fingerprints.npy", union(hashes))

    def write_facts(self, corpus: AnyCorpus, data_hash: str, characters: int, **more: object) -> None:
        """`data_hash` is of what a model can learn from, in no order: a repacked source is the same data."""
        with (self.path / "corpus.txt").open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(corpus.as_text())
        facts = {"format": FORMAT, "hash": data_hash, "characters": characters, **more, "summary": corpus.summary()}
        dropped = [asdict(drop) for drop in corpus.ledger.dropped]
        self.facts_file.write_text(json.dumps(facts | {"dropped": dropped}, indent=1), encoding="utf-8")

    @property
    def facts_file(self) -> Path:
        return self.path / "corpus.json"

    def facts(self) -> dict[str, Any]:
        return json.loads(self.facts_file.read_text(encoding="utf-8"))

    def batches(self, split: str) -> Iterator[pa.RecordBatch]:
        """The split's rows, a few at a time, in the source's order."""
        (path,) = self.path.glob("*.parquet")
        with pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                table = file.read_row_group(group, use_threads=False)
                yield from filter(len, table.filter(pc.field("split") == split).to_batches())

    def texts(self, split: str, column: str) -> Iterator[str]:
        return (text for batch in self.batches(split) for text in batch[column].to_pylist())

    def rows(self, split: str) -> list[dict[str, Any]]:
        """The split's rows, in an order that does not depend on the source's."""
        return sorted((row for batch in self.batches(split) for row in batch.to_pylist()), key=lambda row: row["id"])

    def fingerprints(self, *splits: str) -> Hashes:
        return union(np.load(self.path / f"{split}.fingerprints.npy") for split in splits)
