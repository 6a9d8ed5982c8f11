"""A language model's findings: where it does well and badly, beside simple baselines."""

import bz2
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from transformer.tokens.steering import Passage

from ..metrics.tally import BITS_PER_BYTE, Tally
from .findings import Breakdown, Table

if TYPE_CHECKING:
    from transformer.inference.scoring import Scores

MOST_SPEAKERS = 30
ERA_YEARS = (1, 5, 10, 25, 50, 100, 1000)
MOST_ERAS = 12


def beside_baselines(scores: Scores, unigram: Tally, passages: Sequence[Passage]) -> Table:
    text, metrics = "".join(each.text for each in passages).encode(), scores.metrics()
    rows = [
        ["", "bits per byte", "loss", "perplexity"],
        ["this model", f"{metrics['bits_per_byte']:.3f}", f"{metrics['loss']:.3f}", f"{metrics['perplexity']:.1f}"],
        ["a unigram model of the same tokens", f"{unigram.score:.3f}", "", ""],
        ["bzip2, on the test text alone", f"{8 * len(bz2.compress(text)) / len(text):.3f}", "", ""],
    ]
    return Table("Scores", rows, f"On {len(text):,} bytes of test text. Lower is better. The loss is in nats a token.")


def by_era_and_speaker(tally: Tally, passages: Sequence[Passage]) -> list[Breakdown]:
    """Those that the corpus has the fields for."""

    def breakdown(title: str, groups: Sequence[tuple[str, Tally]], is_ordered: bool) -> Breakdown:
        names, scores = [f"{name} ({len(own)})" for name, own in groups], [own.score for _, own in groups]
        return Breakdown(
            f"{title} (test texts in brackets)", BITS_PER_BYTE.name, names, {"this model": scores}, is_ordered
        )

    eras, speakers = (
        [(name, tally[places]) for name, places in groups(passages).items()] for groups in (eras_of, speakers_of)
    )
    speakers.sort(key=lambda each: -each[1].counts[:, 1].sum())
    found = [
        breakdown("By era", eras, True),
        breakdown("By speaker", sorted(speakers[:MOST_SPEAKERS], key=lambda each: each[1].score), False),
    ]
    return [each for each in found if each.groups]


def eras_of(passages: Sequence[Passage]) -> dict[str, list[int]]:
    """The places of each era's passages, earliest first."""
    years = {each.year for each in passages if each.year}
    span = next(span for span in ERA_YEARS if len({year // span for year in years}) <= MOST_ERAS)
    eras = sorted(_grouped(each.year // span * span if each.year else None for each in passages).items())
    return {f"{start}–{start + span - 1}" if span > 1 else str(start): places for start, places in eras}


def speakers_of(passages: Sequence[Passage]) -> dict[str, list[int]]:
    return _grouped(each.speaker or None for each in passages)


def _grouped[Key](keys: Iterable[Key | None]) -> dict[Key, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        if key is not None:
            places[key].append(place)
    return dict(places)
