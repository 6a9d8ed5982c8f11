"""A converted corpus on disk."""

import json
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from transformer.labels import Passage

from ..outputs import digest
from .conversion import Corpus
from .fingerprints import Hashes, fingerprint, union
from .splits import SPLITS, TEST

FORMAT = 1
FEWEST_PASSAGES = 10


@dataclass(frozen=True)
class TextFolder:
    path: Path

    def write(self, corpus: Corpus) -> None:
        corpus.require_trainable()
        rows: list[dict[str, Any]] = [
            {
                "id": each.id,
                "split": split,
                "speaker": each.speaker,
                "date": each.date,
                "year": each.year,
                "title": each.title,
                "text": text,
            }
            for each in corpus.documents
            for split, text in each.parts.items()
        ]
        table = pa.Table.from_pylist(rows).replace_schema_metadata({"format": str(FORMAT)})
        pq.write_table(table, self.path / "documents.parquet")

        with (self.path / "corpus.txt").open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(corpus.as_text())
        for split in SPLITS:
            hashes = union(fingerprint(row["text"]) for row in rows if row["split"] == split)
            np.save(self.path / f"{split}.fingerprints.npy", hashes)

        facts = {
            "format": FORMAT,
            # Of what a model can learn from, in no order: a repacked or retitled source is the same data.
            "hash": digest(sorted((row["id"], row["split"], row["speaker"], row["year"]) for row in rows)),
            "characters": sum(len(row["text"]) for row in rows),
            "summary": corpus.summary(),
            "dropped": [asdict(drop) for drop in corpus.dropped],
        }
        self.facts_file.write_text(json.dumps(facts, indent=1), encoding="utf-8")

    @property
    def facts_file(self) -> Path:
        return self.path / "corpus.json"

    def facts(self) -> dict[str, Any]:
        return json.loads(self.facts_file.read_text(encoding="utf-8"))

    def table(self, split: str) -> pa.Table:
        """The split's documents, in an order that does not depend on the source's."""
        return pq.read_table(self.path / "documents.parquet", filters=[("split", "=", split)]).sort_by("id")

    def test_documents(self) -> list[Passage]:
        return [Passage(**row) for row in self.table(TEST).select(["text", "speaker", "year"]).to_pylist()]

    def test_passages(self) -> list[Passage]:
        """The test documents, cut into equal passages if they are too few for a bootstrap."""
        documents = self.test_documents()
        if len(documents) >= FEWEST_PASSAGES:
            return documents
        length = max(1000, math.ceil(sum(len(each.text) for each in documents) / FEWEST_PASSAGES))
        return [
            replace(each, text=each.text[start : start + length])
            for each in documents
            for start in range(0, len(each.text), length)
        ]

    def fingerprints(self, *splits: str) -> Hashes:
        return union(np.load(self.path / f"{split}.fingerprints.npy") for split in splits)
