"""Decide whether a candidate replaces the champion."""

from dataclasses import dataclass

from transformer.protocol import Model

from ..corpus.fingerprints import share_found, union
from ..corpus.prepared import Prepared
from ..corpus.splits import SPLITS, TEST
from ..corpus.text_folder import TextFolder
from ..metrics.tally import Tally
from ..objectives.base import Objective
from ..recipes.recipe import task_of
from ..tracking.models.exposure import Exposure
from ..tracking.tags import Lineage
from .comparison import Comparison

TIE_MARGIN = 0.01  # of the champion's score
REMEDY = "Use --name to give this corpus a model of its own, or `hustings promote` to make this the champion."


@dataclass(frozen=True)
class Candidate:
    lineage: Lineage
    exposure: Exposure
    tally: Tally
    """On each of this corpus's test examples."""


@dataclass(frozen=True)
class Champion:
    lineage: Lineage
    exposure: Exposure
    model: Model
    number: int
    shortfall: float = 0.0
    restored: bool = False


@dataclass(frozen=True)
class Verdict:
    wins: bool
    reason: str
    comparison: Comparison | None = None
    shortfall: float = 0.0


def judge_first(candidate: Candidate, objective: Objective, data: Prepared, is_first: bool = True) -> Verdict:
    """For a model that has no champion, or none that can be scored."""
    examples = objective.examples(data.text, TEST)
    fair = objective.unseen(examples, candidate.exposure.inherited)
    if not fair:
        return Verdict(False, f"The model that it was started from was trained on all of the test text. {REMEDY}")
    trivial = objective.trivial([examples[place] for place in fair], data.tokens)
    comparison = Comparison.of(candidate.tally[fair], trivial, objective.recipe.split.holds_out)
    if comparison.deficit < 0:
        beats = "is the first to beat" if is_first else "beats"
        return Verdict(True, f"It {beats} {objective.TRIVIAL_MODEL}: {comparison}.", comparison)
    return Verdict(False, f"It does not beat {objective.TRIVIAL_MODEL}: {comparison}. Train it for longer.", comparison)


def other_task(candidate: Lineage, champion: Lineage) -> Verdict | None:
    if candidate.direction == champion.direction:
        return None
    return Verdict(
        False, f"It is {task_of(candidate.direction)}, and the champion {task_of(champion.direction)}. {REMEDY}"
    )


def judge(candidate: Candidate, champion: Champion, objective: Objective, text: TextFolder) -> Verdict:
    if refusal := other_task(candidate.lineage, champion.lineage):
        return refusal
    held = share_found(champion.exposure.own, text.fingerprints(*SPLITS))
    if held < 0.5:
        return Verdict(False, f"The corpus holds only {held:.0%} of the champion's training text. {REMEDY}")

    examples, seen = objective.examples(text, TEST), [candidate.exposure.everything(), champion.exposure.everything()]
    fair = objective.unseen(examples, union(seen))
    if not fair:
        return Verdict(False, f"One model or the other was trained on all of the test text. {REMEDY}")
    theirs, _ = objective.score(champion.model, [examples[place] for place in fair])
    return decide(candidate, champion, Comparison.of(candidate.tally[fair], theirs, objective.recipe.split.holds_out))


def decide(candidate: Candidate, champion: Champion, comparison: Comparison) -> Verdict:
    rival = f"version {champion.number}"
    # Shortfalls add up, so a string of ties cannot walk the champion downhill.
    shortfall = max(0.0, champion.shortfall + comparison.deficit)
    if comparison.deficit < 0:
        return Verdict(True, f"It beats {rival}: {comparison}.", comparison, shortfall)

    keeps_up = (
        candidate.lineage.recipe_hash == champion.lineage.recipe_hash
        and candidate.lineage.data_characters > champion.lineage.data_characters
        and not champion.restored
    )
    if keeps_up and shortfall <= TIE_MARGIN * comparison.rival:
        reason = f"It has more data, and is within {TIE_MARGIN:.0%} of the best champion so far. Beside {rival}"
        return Verdict(True, f"{reason}: {comparison}.", comparison, shortfall)
    return Verdict(False, f"It does not beat {rival}: {comparison}.", comparison)
