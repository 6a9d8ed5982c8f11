"""Put a corpus of pairs into a text folder."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyarrow as pa

from ...workspace.console import progress_bar
from ..splits import SPLITS
from ..text_folder import TextFolder
from .conversion import PairCorpus
from .stored import StoredPairs

COLUMNS = dict.fromkeys(["id", "split", "source", "target"], pa.string())
BY_NAME = pl.Enum(sorted(SPLITS))


def write_pairs(corpus: PairCorpus, text: TextFolder) -> None:
    pairs = corpus.pairs

    def tables() -> Iterator[pa.Table]:
        done = 0
        for frame in pairs.frames():
            yield frame.with_columns(_hexadecimal(frame["id"])).select(list(COLUMNS)).to_arrow()
            show((done := done + len(frame)) / len(pairs), "")

    with progress_bar("Writing pairs", transient=True) as show, ThreadPoolExecutor(1) as thread:
        rows = thread.submit(text.write_tables, "pairs", tables(), COLUMNS)
        for split in SPLITS:
            hashes = pairs.keys.select("source_hash", "target_hash").filter(pairs.keys["split"] == split)
            text.write_fingerprints(split, (column.to_numpy() for column in hashes))
        text.write_facts(corpus, _data_hash(pairs), int(pairs.keys["characters"].cast(pl.Int64).sum()))
        rows.result()


def _hexadecimal(ids: pl.Series) -> pl.Series:
    digests = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(8), len(ids), [None, pa.py_buffer(ids.to_numpy().astype(">u8").tobytes())]
    )
    return pl.Series("id", digests).bin.encode("hex")


def _data_hash(pairs: StoredPairs) -> str:
    """`digest(sorted((id, split) for each pair))`. To spare memory, it sorts the ids of one first digit at a time."""
    keys = pairs.keys.select("id", pl.col("split").cast(BY_NAME))
    digits, hashed, before = (keys["id"] // 16**15).cast(pl.UInt8), hashlib.sha256(), "[["
    for digit in digits.unique().sort():
        rows = keys.filter(digits == digit).sort("id", "split")
        items = rows.with_columns(_hexadecimal(rows["id"])).select(pl.format('["{}", "{}"]', "id", "split"))
        hashed.update((before + items.to_series().str.join(", ").item()).encode())
        before = ", "
    hashed.update(b"]]")
    return hashed.hexdigest()[:24]
