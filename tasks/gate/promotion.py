"""Carry out the gate's verdict on a version, and record why."""

from collections.abc import Callable
from contextlib import AbstractContextManager as Lock
from dataclasses import replace
from typing import NamedTuple

from ..corpus.prepared import Prepared
from ..objectives import objective_of
from ..recipes.model_names import CHALLENGER, CHAMPION
from ..recipes.recipe import Recipe
from ..tracking.artifact_names import SCORES, WEIGHTS
from ..tracking.lineage import Lineage
from ..tracking.models.exposure import Exposure
from ..tracking.models.loading import damage_to, load_with_exposure
from ..tracking.registry import Registry
from ..tracking.runs import Run
from .verdict import Candidate, Champion, Verdict, judge, judge_first, other_task


def pass_through_gate(
    registry: Registry, number: int, run: Run, data: Prepared, recipe: Recipe, alias_lock: Callable[[], Lock]
) -> tuple[str, str]:
    """The alias that the run's version gets, and the reason.

    Scoring a champion takes long, so the lock is not held for it. If the champion changes meanwhile, the new one
    is scored in turn.
    """
    while (holder := _holder(registry)).number != number:
        verdict = _verdict(registry, holder, run, data, recipe)
        with alias_lock():
            if _holder(registry) == holder:
                return _carry_out(registry, number, verdict), verdict.reason
    return CHAMPION, registry.version(number).tags.get("reason", "")  # cut off after the alias moved, or promoted


class _Holder(NamedTuple):
    number: int | None
    tags: dict[str, str]


def _holder(registry: Registry) -> _Holder:
    number = registry.aliases().get(CHAMPION)
    return _Holder(number, registry.version(number).tags if number else {})


def _verdict(registry: Registry, holder: _Holder, run: Run, data: Prepared, recipe: Recipe) -> Verdict:
    with run.downloaded(f"{WEIGHTS}/{Exposure.FILE}") as file:
        exposure = Exposure.load(file.parent)
    objective = objective_of(recipe)
    candidate = Candidate(Lineage.from_tags(run.tags), exposure, objective.recorded(run.read_text(SCORES)))
    lineage, name = Lineage.from_tags(holder.tags), f"{registry.name}/{holder.number}"

    if holder.number is None:
        verdict = judge_first(candidate, objective, data)
    elif damage := damage_to(name):
        verdict = other_task(candidate.lineage, lineage) or judge_first(candidate, objective, data, is_first=False)
        verdict = replace(verdict, reason=f"The champion {damage.problem} {verdict.reason}")
    else:
        model, seen = load_with_exposure(name, recipe.device)
        shortfall, restored = float(holder.tags.get("shortfall", 0)), holder.tags.get("restored") == "True"
        verdict = judge(
            candidate, Champion(lineage, seen, model, holder.number, shortfall, restored), objective, data.text
        )
    return _with_scores_reconciled(verdict, len(candidate.tally), run.metrics[f"test_{objective.DECIDING_METRIC}"])


def _with_scores_reconciled(verdict: Verdict, examples: int, test_score: float) -> Verdict:
    """Say why the gate's score for the candidate is not the one that the run reports, where it is not."""
    if not (comparison := verdict.comparison):
        return verdict
    gate, reported = (f"{score:.{comparison.metric.digits}f}" for score in (comparison.candidate, test_score))
    if gate == reported:
        return verdict
    if comparison.examples < examples:
        cause = f"leaves out {examples - comparison.examples:,} test texts that one of the models has seen"
    else:
        cause = "cuts the few test documents into passages, which lose context at each cut"
    return replace(verdict, reason=f"{verdict.reason} Its test score, {reported}, differs because the gate {cause}.")


def _carry_out(registry: Registry, number: int, verdict: Verdict) -> str:
    alias = CHAMPION if verdict.wins else CHALLENGER
    registry.tag(number, verdict=alias, reason=verdict.reason)
    if verdict.comparison:
        low, high = verdict.comparison.interval
        registry.tag(number, difference=verdict.comparison.difference, interval_low=low, interval_high=high)
    if verdict.wins:
        registry.promote(number, verdict.shortfall)
    else:
        registry.mark_challenger(number)
    return alias
