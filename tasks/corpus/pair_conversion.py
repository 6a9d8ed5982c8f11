"""From sources to a corpus of pairs: read, drop copies, and split so that no sentence is on two sides."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from transformer.errors import require

from .fingerprints import Hashes, sentence_hashes
from .ledger import Ledger
from .readers.pairs import Pair, PairReader
from .readers.settings import PairConfig
from .selection import FORGOTTEN, RESERVED, Selection
from .splits import SPLITS, TEST, TRAIN, VALIDATION, SplitConfig, draw, over_the_cap, side_for, together

FEWEST_PAIRS = 20


@dataclass(frozen=True)
class PairCorpus:
    pairs: list[Pair]
    ledger: Ledger

    @property
    def examples(self) -> list[Pair]:
        return self.pairs

    def summary(self) -> str:
        splits = Counter(pair.split for pair in self.pairs)
        sides = ", ".join(f"{splits[split]:,} {split}" for split in SPLITS)
        return "\n".join([f"{len(self.pairs):,} pairs ({sides})", *self.ledger.summary()])

    def records(self) -> Iterator[dict[str, str]]:
        return ({"source": pair.source, "target": pair.target, "split": pair.split} for pair in self.pairs)

    def as_text(self) -> Iterator[str]:
        return (f"{' '.join(pair.source.split())}\t{' '.join(pair.target.split())}\n" for pair in self.pairs)


def hashes_of(pairs: Iterable[Pair]) -> Hashes:
    return sentence_hashes(pair.texts for pair in pairs)


def read_pairs(sources: Sequence[Path], config: PairConfig, encoding: str, ledger: Ledger) -> list[Pair]:
    pairs = list(PairReader(config, encoding, ledger).read(sources))
    require(pairs, f"{', '.join(source.name for source in sources)} holds no pairs. Check --source.")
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
    if not split.holds_out or not any(pair.split in (TRAIN, "") for pair in pairs):
        pairs = [replace(pair, split="") for pair in pairs]  # a lone test file is a corpus like any other
    pairs = selection.screened(_without_copies(selected(pairs, selection, ledger), ledger), ledger)

    hashes = hashes_of(pairs)
    draws = [draw(both) for both in np.sort(hashes).tolist()]  # sorted, so that the direction changes nothing
    sides = _sides(pairs, hashes, draws, split)
    _note_overlap(hashes, np.array(sides), ledger)
    surplus = over_the_cap(sides, draws, split)
    for number in sorted(surplus):
        ledger.drop("over max_examples", pairs[number].origin)
    kept = (number for number in range(len(pairs)) if number not in surplus)
    return PairCorpus([replace(pairs[number], split=sides[number]) for number in kept], ledger)


def selected(pairs: list[Pair], selection: Selection, ledger: Ledger) -> list[Pair]:
    """Less those that share a sentence with a forgotten pair or, outside a test file, with the evaluation set."""
    if not (selection.forgotten.each or selection.reserved.each):
        return pairs
    hashes, kept = hashes_of(pairs), []
    marks = selection.forgotten.share_a_sentence(hashes), selection.reserved.share_a_sentence(hashes)
    for pair, is_forgotten, is_reserved in zip(pairs, *marks, strict=True):
        if is_forgotten or (is_reserved and pair.split != TEST):
            ledger.drop(FORGOTTEN if is_forgotten else RESERVED, pair.origin, len(pair.source + pair.target))
        else:
            kept.append(pair)
    return kept


def _without_copies(pairs: list[Pair], ledger: Ledger) -> list[Pair]:
    """A corpus's own validation and test files stay whole, so that scores compare with published ones."""
    originals: dict[tuple[str, str], Pair] = {}
    kept = []
    for pair in pairs:
        if pair.split in (VALIDATION, TEST) or originals.setdefault((pair.source, pair.target), pair) is pair:
            kept.append(pair)
        else:
            detail = f"a copy of {originals[pair.source, pair.target].origin}"
            ledger.drop("duplicate", pair.origin, len(pair.source + pair.target), detail)
    return kept


def _sides(pairs: list[Pair], hashes: Hashes, draws: list[float], config: SplitConfig) -> list[str]:
    """The corpus's own held-out splits stand. Any that it lacks is drawn from the other pairs."""
    given = {pair.split for pair in pairs} & {VALIDATION, TEST}
    free = [number for number, pair in enumerate(pairs) if pair.split not in given]
    drawn = [TRAIN if (side := side_for(draws[number], config)) in given else side for number in free]

    holders: dict[int, int] = {}
    links = [
        (holders.setdefault(each, place), place) for place, both in enumerate(hashes[free].tolist()) for each in both
    ]
    links = [(a, b) for a, b in links if a != b]
    drawn = together(drawn, links)

    if config.holds_out and len(free) >= FEWEST_PAIRS:  # a small corpus may draw nothing for a split
        linked = {place for link in links for place in link}
        lone = [place for place, side in enumerate(drawn) if side == TRAIN and place not in linked]
        empty = [split for split in (TEST, VALIDATION) if split not in {*given, *drawn}]
        for split, place in zip(empty, sorted(lone, key=lambda place: draws[free[place]]), strict=False):
            drawn[place] = split

    sides = [pair.split for pair in pairs]
    for number, side in zip(free, drawn, strict=True):
        sides[number] = side
    return sides


def _note_overlap(hashes: Hashes, sides: np.ndarray, ledger: Ledger) -> None:
    for earlier, later in ((TRAIN, VALIDATION), (TRAIN, TEST), (VALIDATION, TEST)):
        if shared := np.isin(hashes[sides == later], hashes[sides == earlier]).any(axis=1).sum():
            ledger.note(f"{shared:,} of the corpus's own {later} pairs share a sentence with its {earlier} pairs")
