"""A converted corpus on disk, of documents or of pairs."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..workspace.outputs import is_usable
from .contents import Contents, as_hashes, name_of, sample_of
from .fingerprints import Hashes, found_in, union
from .ledger import Drop, Ledger
from .selection import Example
from .splits import SPLITS, TRAIN, VALIDATION

FORMAT = 1
GROUP_CHARACTERS = 2_000_000  # in a row group, which is what writing and reading hold at once

Report = Callable[[float], None]
"""Hears what share of the work is done."""


class AnyCorpus(Protocol):
    @property
    def ledger(self) -> Ledger: ...

    @property
    def examples(self) -> Iterable[Example]: ...

    def summary(self) -> str: ...

    def records(self) -> Iterator[dict[str, str]]: ...

    def as_json(self) -> Iterator[str]:
        """The records, one to a line."""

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
        self.write_tables(name, (pa.Table.from_pylist(each, pa.schema(columns)) for each in _grouped(rows)), columns)

    def write_tables(self, name: str, tables: Iterable[pa.Table], columns: dict[str, pa.DataType]) -> None:
        """Each becomes a row group."""
        schema, path = pa.schema(columns, metadata={"format": str(FORMAT)}), self.path / f"{name}.parquet"
        with pq.ParquetWriter(path, schema, write_statistics=["split"], use_dictionary=["split", "speaker"]) as writer:
            for table in tables:
                writer.write_table(table.cast(schema))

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

    def _groups(self, columns: list[str] | None = None, report: Report = lambda _: None) -> Iterator[pa.Table]:
        with pq.ParquetFile(self.rows_file) as file:
            for group in range(file.num_row_groups):
                yield file.read_row_group(group, columns, use_threads=False)
                report((group + 1) / file.num_row_groups)

    def batches(self, split: str, report: Report = lambda _: None) -> Iterator[pa.RecordBatch]:
        """The split's rows, a few at a time, in the source's order."""
        for table in self._groups(report=report):
            yield from filter(len, table.filter(pc.field("split") == split).to_batches())

    def ids(self, *splits: str) -> Hashes:
        """Those with a part in any of these splits, sorted."""
        tables = (each.filter(pc.field("split").isin(splits)) for each in self._groups(["id", "split"]))
        return union(ids_in(table) for table in tables)

    def entries(self, ids: Hashes | None = None) -> Iterator[Entry]:
        """All of them, or those with these sorted ids."""
        tables = self._groups() if ids is None else (_having(ids, table) for table in self._groups())
        rows = (row for table in tables for row in table.to_pylist())
        for id, (first, *others) in groupby(rows, itemgetter("id")):
            if "text" in first:
                yield Entry(id, ("".join(part["text"] for part in (first, *others)),), first["title"])
            else:
                yield Entry(id, (first["source"], first["target"]))

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.ids(*SPLITS), self.ids(TRAIN, VALIDATION))

    def texts(self, split: str, column: str) -> Iterator[str]:
        return (text for batch in self.batches(split) for text in batch[column].to_pylist())

    def rows(self, split: str, most: int | None = None) -> list[dict[str, Any]]:
        """The split's rows, or a sample of so many examples' rows, in an order that does not depend on the source's."""
        batches = self.batches(split)
        if most and len(ids := self.ids(split)) > most:
            wanted = sample_of(ids, most)
            batches = (_having(wanted, batch) for batch in batches)
        return sorted((row for batch in batches for row in batch.to_pylist()), key=itemgetter("id"))

    def fingerprints(self, *splits: str) -> Hashes:
        return union(np.load(self.path / f"{split}.fingerprints.npy") for split in splits)


def ids_in(rows: pa.Table | pa.RecordBatch) -> Hashes:
    return as_hashes(rows["id"].to_pylist())


def _having(ids: Hashes, rows: pa.Table | pa.RecordBatch) -> Any:
    return rows.filter(found_in(ids_in(rows), ids))


def _grouped(rows: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    group: list[dict[str, Any]] = []
    characters = 0
    for row in rows:
        group.append(row)
        characters += sum(len(value) for value in row.values() if isinstance(value, str))
        if characters > GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    yield group
