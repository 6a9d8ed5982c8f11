"""Decide whether a candidate replaces the champion."""

from dataclasses import dataclass
from typing import Any, Self

from ..corpus.fingerprints import share_found, union
from ..corpus.prepared import Prepared
from ..corpus.splits import SPLITS, TEST
from ..corpus.text_folder import TextFolder
from ..metrics.tally import BITS_PER_BYTE, Metric, Tally, interval
from ..objectives.base import Objective
from ..tracking.lineage import Lineage
from ..tracking.models.exposure import Exposure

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
    model: Any
    number: int
    shortfall: float = 0.0
    """By how much it trailed the best champion so far, when it was promoted."""
    restored: bool = False
    """Whether a rollback made it champion."""


@dataclass(frozen=True)
class Comparison:
    candidate: float
    rival: float
    interval: tuple[float, float]
    """Of the difference."""
    examples: int
    metric: Metric = BITS_PER_BYTE
    held_out: bool = True

    @classmethod
    def of(cls, candidate: Tally, rival: Tally, held_out: bool = True) -> Self:
        """With a 95% interval from resampling examples, the same ones for both."""
        differences = candidate.resampled() - rival.resampled()
        return cls(candidate.score, rival.score, interval(differences), len(rival), rival.metric, held_out)

    @property
    def difference(self) -> float:
        return self.candidate - self.rival

    @property
    def deficit(self) -> float:
        """Negative if the candidate is the better."""
        return -self.difference if self.metric.higher_is_better else self.difference

    def __str__(self) -> str:
        style, texts = (
            f".{self.metric.digits}f",
            "unseen texts" if self.held_out else "training texts (none is held out)",
        )
        return (
            f"{self.candidate:{style}} against {self.rival:{style}} {self.metric.name} on {self.examples:,} {texts} "
            f"(difference {self.difference:+{style}}, 95% interval "
            f"{self.interval[0]:+{style}} to {self.interval[1]:+{style}})"
        )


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
    return Verdict(False, f"It is {candidate.task}, and the champion {champion.task}. {REMEDY}")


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
        and int(candidate.lineage.data_characters) > int(champion.lineage.data_characters)
        and not champion.restored
    )
    if keeps_up and shortfall <= TIE_MARGIN * comparison.rival:
        reason = f"It has more data, and is within {TIE_MARGIN:.0%} of the best champion so far. Beside {rival}"
        return Verdict(True, f"{reason}: {comparison}.", comparison, shortfall)
    return Verdict(False, f"It does not beat {rival}: {comparison}.", comparison)
