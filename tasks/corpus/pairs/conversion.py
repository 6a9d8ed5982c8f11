"""From sources to a corpus of pairs: read, drop copies, and split."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from transformer.errors import require

from ...workspace.console import progress_bar
from ..ledger import WHITE_SPACE, Ledger
from ..readers.pairs import PairReader
from ..readers.settings import PairConfig
from ..selection import FORGOTTEN, RESERVED, Selection
from ..splits import SPLITS, TEST, TRAIN, VALIDATION, SplitConfig, over_the_cap
from .cleaning import cleaned
from .keys import with_keys
from .sides import note_overlap, sides_of
from .stored import SIDES, StoredPairs

OTHER_SPACES = "".join(space for space in WHITE_SPACE if space != " ")
ODD_SPACING = f"[ {OTHER_SPACES}]{{2,}}|[{OTHER_SPACES}]"
IS_HELD_OUT = pl.col("split").is_in([VALIDATION, TEST]).fill_null(False)


@dataclass(frozen=True)
class PairCorpus:
    pairs: StoredPairs
    ledger: Ledger

    @property
    def examples(self) -> StoredPairs:
        return self.pairs

    def counts(self) -> dict[str, int]:
        return {split: int((self.pairs.keys["split"] == split).sum()) for split in SPLITS}

    def summary(self) -> str:
        sides = ", ".join(f"{count:,} {split}" for split, count in self.counts().items())
        return "\n".join([f"{len(self.pairs):,} pairs ({sides})", *self.ledger.summary()])

    def records(self) -> Iterator[dict[str, str]]:
        return (row for frame in self.pairs.frames() for row in frame.select(*SIDES, "split").iter_rows(named=True))

    def as_json(self) -> Iterator[str]:
        return self._written(lambda frame: frame.select(*SIDES, "split").write_ndjson())

    def as_text(self) -> Iterator[str]:
        lines = pl.format("{}\t{}\n", *(pl.col(side).str.replace_all(ODD_SPACING, " ") for side in SIDES))
        return self._written(lambda frame: frame.select(lines.str.join()).item())

    def _written(self, write: Callable[[pl.DataFrame], str]) -> Iterator[str]:
        with ThreadPoolExecutor(2) as threads:
            yield from threads.map(write, self.pairs.frames(), buffersize=3)


def read_pairs(sources: Sequence[Path], config: PairConfig, encoding: str, ledger: Ledger) -> StoredPairs:
    with progress_bar("Reading pairs", transient=True) as show:
        batches = PairReader(config, encoding, ledger).read(sources, lambda done: show(done, ""))
        frames = (frame for frame in cleaned(batches, ledger) if len(frame))
        if config.reverse:
            frames = (frame.with_columns(source="target", target="source") for frame in frames)
        pairs = StoredPairs.of(with_keys(frames))
    require(len(pairs), f"{', '.join(source.name for source in sources)} holds no pairs. Check --source.")
    return pairs


def build_pairs(
    sources: Sequence[Path],
    config: PairConfig,
    split: SplitConfig,
    encoding: str = "",
    selection: Selection | None = None,
) -> PairCorpus:
    ledger, selection = Ledger(), selection or Selection()
    pairs = read_pairs(sources, config, encoding, ledger)
    with progress_bar("Converting", transient=True) as show:
        show(None, f"{len(pairs):,} pairs: finding copies")
        if not split.holds_out or pairs.keys.select(IS_HELD_OUT.all()).item():
            pairs = pairs.with_splits(pl.lit(None))  # a lone test file is a corpus like any other
        pairs = _selected(pairs, selection, ledger)
        pairs = _without_copies(pairs, ledger)
        pairs = pairs.where(pl.Series(selection.screened(pairs, ledger)))

        show(None, f"{len(pairs):,} pairs: splitting")
        has_own_splits = pairs.keys.select(IS_HELD_OUT.any()).item()
        pairs = pairs.with_splits(sides_of(pairs.keys, split))
        if has_own_splits:
            note_overlap(pairs.keys, ledger)
        surplus = over_the_cap((pairs.keys["split"] == TRAIN).to_numpy(), pairs.keys["draw"].to_numpy(), split)
        return PairCorpus(pairs.without(surplus, "over max_examples", ledger), ledger)


def build_test_pairs(sources: Sequence[Path], config: PairConfig, encoding: str, selection: Selection) -> PairCorpus:
    """All of them, copies too, in the test split."""
    ledger = Ledger()
    pairs = _selected(read_pairs(sources, config, encoding, ledger), selection, ledger)
    return PairCorpus(pairs.with_splits(pl.lit(TEST)), ledger)


def _selected(pairs: StoredPairs, selection: Selection, ledger: Ledger) -> StoredPairs:
    """Less those that share a sentence with a forgotten pair or, outside a test file, with the evaluation set."""
    if selection.forgotten.each:
        pairs = pairs.without(selection.forgotten.share_a_sentence(pairs.hashes()), FORGOTTEN, ledger)
    if selection.reserved.each:
        is_reserved = pl.Series(selection.reserved.share_a_sentence(pairs.hashes()))
        pairs = pairs.without(is_reserved & pairs.keys["split"].ne_missing(TEST), RESERVED, ledger)
    return pairs


def _without_copies(pairs: StoredPairs, ledger: Ledger) -> StoredPairs:
    """A corpus's own validation and test files stay whole, so that scores compare with published ones."""
    is_copy = ~pl.when(~IS_HELD_OUT).then("id").is_first_distinct() & ~IS_HELD_OUT

    def originals(copies: StoredPairs) -> Iterator[str]:
        same = pairs.where(pl.col("id").is_in(copies.keys["id"].implode()) & ~IS_HELD_OUT)
        firsts = same.where(pl.col("id").is_first_distinct())
        origins = dict(zip(firsts.keys["id"], firsts.origins().values(), strict=True))
        return (f"a copy of {origins[id]}" for id in copies.keys["id"])

    return pairs.without(pairs.keys.select(is_copy).to_series(), "duplicate", ledger, originals)
