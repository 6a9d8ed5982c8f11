"""A translator's findings: where it does well and badly, beside the baseline."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..metrics.surface import bleu, chrf
from .findings import Breakdown, Table

EXAMPLES, LENGTH_BANDS = 8, 5
OURS = "this model"

Systems = Mapping[str, Sequence[str]]
"""Each system's translations of the same sentences."""


def by_length(systems: Systems, references: Sequence[str], language: str) -> Breakdown:
    tallies = {name: bleu(translations, references, language)[0] for name, translations in systems.items()}
    lengths = tallies[OURS].counts[:, 1].astype(int)  # sacrebleu's second count is the reference's length
    edges = np.quantile(lengths, np.arange(1, LENGTH_BANDS) / LENGTH_BANDS, method="lower")
    band_of = np.searchsorted(edges, lengths)
    bands = [np.flatnonzero(band_of == band).tolist() for band in np.unique(band_of)]
    names = ["–".join(map(str, sorted({min(lengths[band]), max(lengths[band])}))) + f" ({len(band)})" for band in bands]
    scores = {name: [tally[band].score for band in bands] for name, tally in tallies.items()}
    return Breakdown("By the reference's length in tokens (sentences in brackets)", "BLEU", names, scores)


def best_and_worst(sources: Sequence[str], systems: Systems, references: Sequence[str]) -> list[Table]:
    tally, _ = chrf(systems[OURS], references)
    scores = [tally[[place]].score for place in range(len(tally))]
    # Many are perfect, and the longest of those say the most.
    order = sorted(range(len(scores)), key=lambda place: (-scores[place], -len(references[place])))
    count = min(EXAMPLES, (len(order) + 1) // 2)

    def table(title: str, places: list[int]) -> Table:
        columns = sources, references, *systems.values()
        rows = [[*(column[place] for column in columns), f"{scores[place]:.0f}"] for place in places]
        return Table(title, [["source", "reference", *systems, "chrF"], *rows])

    return [table("The best translations", order[:count]), table("The worst translations", order[::-1][:count])]
