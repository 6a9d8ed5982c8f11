"""A converted corpus on disk, of documents or of pairs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..workspace.outputs import is_usable
from .contents import Contents, name_of
from .fingerprints import Hashes, union
from .ledger import Drop, Ledger
from .selection import Example
from .splits import TEST

FORMAT = 1
GROUP_CHARACTERS = 2_000_000  # in a row group, which is what writing and reading hold at once


class AnyCorpus(Protocol):
    @property
    def ledger(self) -> Ledger: ...

    @property
    def examples(self) -> Sequence[Example]: ...

    def summary(self) -> str: ...

    def records(self) -> Iterator[dict[str, str]]: ...

    def as_text(self) -> Iterator[str]: ...


@dataclass(frozen=True)
class Entry:
    """A stored document or pair, whatever splits it is in."""

    id: str
    texts: tuple[str, ...]
    title: str = ""

    @property
    def name(self) -> str:
        return name_of(self.title, " → ".join(text[:500] for text in self.texts))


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
        facts |= {kind: [asdict(drop) for drop in getattr(corpus.ledger, kind)] for kind in ("dropped", "outliers")}
        self.facts_file.write_text(json.dumps(facts, indent=1), encoding="utf-8")

    @property
    def facts_file(self) -> Path:
        return self.path / "corpus.json"

    def facts(self) -> dict[str, Any]:
        return json.loads(self.facts_file.read_text(encoding="utf-8"))

    def has(self, data_hash: str) -> bool:
        """Whether it is there and whole, with this data. One that was made again may have been screened otherwise."""
        return is_usable(self.path) and self.facts()["hash"] == data_hash

    def dropped(self, reason: str) -> list[Drop]:
        return [Drop(**each) for each in self.facts()["dropped"] if each["reason"] == reason]

    def outliers(self) -> list[Drop]:
        """Those that were kept."""
        return [Drop(**each) for each in self.facts().get("outliers", [])]

    @property
    def rows_file(self) -> Path:
        (path,) = self.path.glob("*.parquet")
        return path

    def _groups(self) -> Iterator[pa.Table]:
        with pq.ParquetFile(self.rows_file) as file:
            for group in range(file.num_row_groups):
                yield file.read_row_group(group, use_threads=False)

    def batches(self, split: str) -> Iterator[pa.RecordBatch]:
        """The split's rows, a few at a time, in the source's order."""
        for table in self._groups():
            yield from filter(len, table.filter(pc.field("split") == split).to_batches())

    def entries(self) -> Iterator[Entry]:
        rows = (row for table in self._groups() for row in table.to_pylist())
        for id, (first, *others) in groupby(rows, itemgetter("id")):
            if "text" in first:
                yield Entry(id, ("".join(part["text"] for part in (first, *others)),), first["title"])
            else:
                yield Entry(id, (first["source"], first["target"]))

    def contents(self) -> Contents:
        table = pq.read_table(self.rows_file, columns=["id", "split"])
        return Contents.of(table["id"].to_pylist(), table.filter(pc.field("split") != TEST)["id"].to_pylist())

    def texts(self, split: str, column: str) -> Iterator[str]:
        return (text for batch in self.batches(split) for text in batch[column].to_pylist())

    def rows(self, split: str) -> list[dict[str, Any]]:
        """The split's rows, in an order that does not depend on the source's."""
        return sorted((row for batch in self.batches(split) for row in batch.to_pylist()), key=lambda row: row["id"])

    def fingerprints(self, *splits: str) -> Hashes:
        return union(np.load(self.path / f"{split}.fingerprints.npy") for split in splits)
