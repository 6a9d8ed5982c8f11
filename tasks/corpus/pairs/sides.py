"""Split pairs so that no sentence is on two sides."""

import polars as pl

from ..ledger import Ledger
from ..splits import FEWEST_PAIRS, SPLITS, TEST, TRAIN, VALIDATION, SplitConfig, sides_for
from .stored import HASHES, SPLIT


def sides_of(keys: pl.DataFrame, config: SplitConfig) -> pl.Series:
    """The corpus's own held-out splits stand. Any that it lacks is drawn from the other pairs."""
    given = {VALIDATION, TEST}.intersection(keys["split"].unique())
    is_free = ~keys["split"].is_in(list(given)).fill_null(False)
    names = pl.Series([TRAIN if split in given else split for split in SPLITS], dtype=SPLIT)
    # The corpus's own held-out pairs have no side for now, so that nothing follows them or moves them.
    drawn = keys.select(*HASHES, "draw", side=pl.when(is_free).then(names[sides_for(keys["draw"].to_numpy(), config)]))
    drawn = _together(drawn)
    if config.holds_out and is_free.sum() >= FEWEST_PAIRS:
        drawn = _topped_up(
            drawn, [each for each in (TEST, VALIDATION) if each not in {*given, *drawn["side"].unique()}]
        )
    return drawn["side"].fill_null(keys["split"])


def _together(pairs: pl.DataFrame) -> pl.DataFrame:
    """Pairs that share a sentence take the earliest side among them."""
    for side in (TRAIN, VALIDATION):
        later = pairs.with_row_index("place").filter(pl.col("side") > side)
        moved, sides = _sharing(later, pairs, among=pairs["side"] == side), pairs["side"].clone()
        while moved.any():  # a pair that moves brings those along that share its other sentence
            arrivals, later = later.filter(moved), later.filter(~moved)
            sides.scatter(arrivals["place"], side)
            moved = _sharing(later, arrivals)
        pairs = pairs.with_columns(sides)
    return pairs


def _sharing(few: pl.DataFrame, many: pl.DataFrame, among: pl.Series | bool = True) -> pl.Series:
    """Whether each of the few has a sentence of one of the many. Only the few go into a hash table."""
    wanted = pl.concat(few[each] for each in HASHES).implode()
    found = pl.concat(many[each].filter(many[each].is_in(wanted) & among) for each in HASHES).implode()
    return few[HASHES[0]].is_in(found) | few[HASHES[1]].is_in(found)


def _topped_up(pairs: pl.DataFrame, empty: list[str]) -> pl.DataFrame:
    """A small corpus may draw nothing for a split. Each then gets a pair that shares no sentence."""
    if not empty:
        return pairs
    free = pairs.with_row_index("place").drop_nulls("side")
    source, target = map(pl.col, HASHES)
    sentences = pl.concat([free[HASHES[0]], free.filter(source != target)[HASHES[1]]])
    shared = sentences.filter(sentences.is_duplicated()).implode()
    lone = free.filter(pl.col("side") == TRAIN, ~source.is_in(shared), ~target.is_in(shared))
    sides = pairs["side"].clone()
    for split, place in zip(empty, lone.sort("draw", maintain_order=True)["place"], strict=False):
        sides.scatter(place, split)
    return pairs.with_columns(sides)


def note_overlap(keys: pl.DataFrame, ledger: Ledger) -> None:
    for earlier, later in ((TRAIN, VALIDATION), (TRAIN, TEST), (VALIDATION, TEST)):
        if shared := _sharing(keys.filter(split=later), keys, among=keys["split"] == earlier).sum():
            ledger.note(f"{shared:,} of the corpus's own {later} pairs share a sentence with its {earlier} pairs")
