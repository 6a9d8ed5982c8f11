"""Choose what to measure, and what to measure it against."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched, compress
from operator import attrgetter

import numpy as np

from ...corpus.contents import sample_of
from ...corpus.fingerprints import share_found, union
from ...corpus.selection import SAME_TEXT, Example, Examples, Screening
from ...corpus.text_folder import Entry
from ...workspace.console import progress_bar
from ..record import ANOTHER_CORPUS, Record
from . import documents, pairs

Sample = tuple[str, ...]
DOUBT = 0.05  # the share of the champion's corpus that may itself be junk
FIRST_DOUBT = 0.25  # the same for a corpus that nothing has vouched for
NAMED_AMONG = 20_000  # a first run looks for outliers in this many examples at most
PIECE_CHARACTERS = 2000


@dataclass(frozen=True)
class Kind:
    profile: type[documents.DocumentProfile | pairs.PairProfile]
    sample_of: Callable[[Sample], Sample]
    fewest: int
    """Samples that it takes to know a corpus's range."""
    most: int
    at_once: int


DOCUMENTS = Kind(
    documents.DocumentProfile, documents.sample_of, documents.FEWEST_DOCUMENTS, documents.MOST_DOCUMENTS, at_once=200
)
PAIRS = Kind(pairs.PairProfile, pairs.sample_of, fewest=200, most=20_000, at_once=5000)


def screen(examples: Examples, champion: Record | None) -> Screening:
    """Without a champion's corpus to go by, the outliers are only named."""
    kind = DOCUMENTS if len(examples[0].texts) == 1 else PAIRS
    if champion is None:
        return _among_themselves(examples, kind)
    is_known = champion.holds(examples)
    new = np.flatnonzero(~is_known).tolist()
    if not new:
        return Screening()
    if is_known.sum() < len(new) and share_found(champion.exposure.own, examples.fingerprint()) < ANOTHER_CORPUS:
        return _among_themselves(examples, kind)

    # The champion's own text is the better guide, since today's source may have little of it left.
    text, known = champion.text, compress(examples, is_known)
    reference = _samples(text.entries(sample_of(text.contents.ids, kind.most)) if text else known, kind)
    if len(reference) < kind.fewest:
        return _among_themselves(examples, kind)
    faults = _faults(examples, new, reference[::2], reference[1::2], DOUBT, kind)
    if kind is DOCUMENTS:
        # Junk comes from templates, and now and then one filling of a template looks like prose.
        junk = union(examples[place].fingerprint for place in faults)
        alike = (place for place in new if share_found(examples[place].fingerprint, junk) >= SAME_TEXT)
        faults = dict.fromkeys(alike, "it shares most of its text with others that were left out") | faults
    return Screening(dict(sorted(faults.items())), leaves_out=True)


def _among_themselves(examples: Examples, kind: Kind) -> Screening:
    """Each half is measured by a profile of the other."""
    places, outliers = range(0, len(examples), -(-len(examples) // NAMED_AMONG)), dict[int, str]()
    halves = places[::2], places[1::2]
    if len(places) >= kind.fewest:
        samples = [_samples((examples[place] for place in half), kind)[: kind.most // 2] for half in halves]
        for half, own, others in zip(halves, samples, samples[::-1], strict=True):
            outliers |= _faults(examples, half, others, own, FIRST_DOUBT, kind)
    return Screening(dict(sorted(outliers.items())))


def _samples(examples: Iterable[Example | Entry], kind: Kind) -> list[Sample]:
    """Picked by their ids, so that the source's order changes nothing. A few long documents give several each."""
    picked = [each.texts for each in heapq.nsmallest(kind.most, examples, key=attrgetter("id"))]
    if kind is DOCUMENTS and len(picked) < kind.fewest:
        starts = ((text, start) for (text,) in picked for start in range(0, len(text), PIECE_CHARACTERS))
        pieces: list[Sample] = [(text[start : start + PIECE_CHARACTERS],) for text, start in starts]
        return pieces[:: -(-len(pieces) // kind.most) or 1]
    return [kind.sample_of(each) for each in picked]


def _faults(
    examples: Examples,
    places: Sequence[int],
    learnt: list[Sample],
    held_out: list[Sample],
    doubt: float,
    kind: Kind,
) -> dict[int, str]:
    profile, faults = kind.profile(learnt, held_out, doubt), dict[int, str]()
    with progress_bar("Screening", transient=True) as show:
        for number, some in enumerate(batched(places, kind.at_once, strict=False), start=1):
            samples = [kind.sample_of(examples[place].texts) for place in some]
            faults |= ((place, fault) for place, fault in zip(some, profile.faults(samples), strict=True) if fault)
            show(min(1, number * kind.at_once / len(places)), "")
    return faults
