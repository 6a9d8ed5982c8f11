"""Mend and trim pairs as they are read, and drop those that lack a side."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from ..cleaning.mojibake import mended, signs_of_garbling
from ..ledger import WHITE_SPACE, Ledger
from ..readers.parallel.batches import Batch
from .stored import CHARACTERS, SIDES, SPLIT, drop_rows

FRAME_CHARACTERS = 2_000_000
MISSING = ("NA", "NaN", "nan", "#N/A", "<NA>", "NULL", "\\N")  # as R, pandas, Excel and databases write it


def cleaned(batches: Iterable[Batch], ledger: Ledger) -> Iterator[pl.DataFrame]:
    """Frames of a few megabytes, however large or small the files were."""
    garbled, waiting, characters = signs_of_garbling(), [], 0
    for batch in batches:
        waiting.append(_frame(batch))
        characters += waiting[-1].select(CHARACTERS.sum()).item()
        if characters >= FRAME_CHARACTERS:
            yield _whole_pairs(_mended(pl.concat(waiting, rechunk=True), garbled, ledger), ledger)
            waiting, characters = [], 0
    if waiting:
        yield _whole_pairs(_mended(pl.concat(waiting, rechunk=True), garbled, ledger), ledger)


def _frame(batch: Batch) -> pl.DataFrame:
    sides = {"source": pl.Series(batch.sources, dtype=pl.String), "target": pl.Series(batch.targets, dtype=pl.String)}
    splits = pl.lit(batch.splits) if isinstance(batch.splits, str) else pl.lit(pl.Series(batch.splits, dtype=pl.String))
    return pl.DataFrame(sides | {"number": pl.Series(batch.numbers, dtype=pl.UInt32)}).with_columns(
        split=splits.cast(SPLIT, strict=False), place=pl.lit(batch.place)
    )


def _mended(frame: pl.DataFrame, garbled: str, ledger: Ledger) -> pl.DataFrame:
    """ftfy takes longer over a sentence than all other steps together, so it sees only those that look garbled."""
    fixed = frame
    for side in SIDES:
        places = np.flatnonzero(frame[side].str.contains(f"(?m){garbled}"))
        if len(places):
            fixed = fixed.with_columns(frame[side].clone().scatter(places, list(map(mended, frame[side][places]))))
    if fixed is not frame:
        lost = frame.select(CHARACTERS).to_series() - fixed.select(CHARACTERS).to_series()
        has_changed = (fixed["source"] != frame["source"]) | (fixed["target"] != frame["target"])
        drop_rows(fixed.with_columns(characters=lost).filter(has_changed), "garbling", ledger)
    return fixed


def _whole_pairs(frame: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    frame = frame.with_columns(pl.col(SIDES).str.strip_chars("".join(WHITE_SPACE)))
    frame = frame.with_columns(characters=CHARACTERS)
    source, target = pl.col("source"), pl.col("target")
    # By itself, such a word may be a name or an abbreviation. It is not the translation of a sentence.
    is_missing = (source.is_in(MISSING) & target.str.contains(" ")) | (target.is_in(MISSING) & source.str.contains(" "))
    lacks_a_side = frame.select((source == "") | (target == "") | is_missing).to_series()
    drop_rows(frame.filter(lacks_a_side, pl.col("characters") > 0), "no translation", ledger)
    return frame.filter(~lacks_a_side)
