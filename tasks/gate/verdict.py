"""The rules by which a candidate replaces the champion."""

import math
from dataclasses import dataclass, replace

from ..recipes.gate_settings import GateConfig
from ..recipes.recipe import task_of
from ..report.findings import Table
from ..tracking.tags import Lineage, VersionState
from .comparison import Comparison

REMEDY = "Use --name to give this corpus a model of its own, or `hustings promote` to make this the champion."
# When a window slides, each old text gains or loses a few percent, as its neighbours come or go. That averages out,
# but not over a handful of texts. This is about 1.5 standard deviations for one speech, if all of the window slid.
SLIDING_SPREAD = 0.07


@dataclass(frozen=True)
class Evidence:
    whole: Comparison
    """On all of today's test texts, or on the user's evaluation set."""
    old: Comparison | None
    """On the test texts that the champion's corpus held too. New junk cannot tilt this one."""
    has_gained: bool
    """Whether the candidate has learnt text that the champion has not."""
    is_users_set: bool = False
    slid: float = 0.0
    """The share of the champion's corpus that has given way to other documents."""


@dataclass(frozen=True)
class Verdict:
    wins: bool
    reason: str
    comparison: Comparison | None = None
    shortfall: float = 0.0
    declines: Table | None = None
    """The speakers and eras that got clearly worse."""

    def adding(self, sentences: str) -> Verdict:
        return replace(self, reason=f"{self.reason} {sentences}".strip())


def other_task(candidate: Lineage, champion: Lineage) -> Verdict | None:
    if candidate.direction == champion.direction:
        return None
    return Verdict(
        False, f"It is {task_of(candidate.direction)}, and the champion {task_of(champion.direction)}. {REMEDY}"
    )


def decide(evidence: Evidence, rival: str, state: VersionState, tolerance: float) -> Verdict:
    """`state` is the champion's."""
    whole, old = evidence.whole, evidence.old or evidence.whole
    scores, is_tie = f"{whole}.{_on_old_texts(evidence)}", whole.is_tie(tolerance)
    chance = SLIDING_SPREAD * math.sqrt(evidence.slid / old.texts.count) * old.rival
    excused = min(chance, max(0.0, old.deficit)) if whole.deficit < 0 else 0.0
    # Shortfalls add up, so a string of ties cannot walk the champion downhill.
    shortfall = max(0.0, state.shortfall + old.deficit - excused)

    if whole.deficit > 0 and not is_tie:
        return Verdict(False, f"It does not beat {rival}: {scores}", whole)
    if old.deficit > excused and shortfall > tolerance * old.rival:
        best = "the best champion so far" if state.shortfall else "it"
        where = " on the old test texts" if old is not whole and old.texts.count < whole.texts.count else ""
        gap = (shortfall + excused) / old.rival
        trailing = f"trails {best} by {gap:.1%}{where}, where the tolerance is {100 * tolerance:g}%"
        return Verdict(False, f"It does not beat {rival}, and {trailing}. In all: {scores}", whole)
    if old.deficit > tolerance * old.rival and excused:
        scores += f" So few old texts can differ by that much when {evidence.slid:.0%} of a corpus is replaced."
    if not is_tie:
        return Verdict(True, f"It beats {rival}: {scores}", whole, shortfall)
    if evidence.has_gained and not state.restored:
        return Verdict(True, f"It ties with {rival}, and has learnt new text: {scores}", whole, shortfall)
    cause = "a rollback chose the champion" if state.restored else "it has learnt no new text"
    return Verdict(False, f"It does not beat {rival}. It only ties, and {cause}: {scores}", whole)


def _on_old_texts(evidence: Evidence) -> str:
    if evidence.is_users_set:
        return " These are your own evaluation set."
    if not evidence.old:
        return " None of them is known to be from the champion's corpus."
    if evidence.old.texts.count == evidence.whole.texts.count:
        return ""
    return f" On the {evidence.old.texts.count:,} that the champion's corpus held: {evidence.old.scores}."


def held_to_required_score(verdict: Verdict, config: GateConfig) -> Verdict:
    if not (verdict.wins and verdict.comparison and config.required_score):
        return verdict
    metric, score, required = verdict.comparison.metric, verdict.comparison.candidate, config.required_score
    if score >= required if metric.higher_is_better else score <= required:
        return verdict
    reason = f"It misses the required score of {required:g} {metric.name}, with {metric.format(score)}."
    return replace(verdict, wins=False, reason=f"{reason} Otherwise it would win. {verdict.reason}")
