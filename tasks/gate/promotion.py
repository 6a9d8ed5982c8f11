"""Carry out the gate's verdict on a version, and record why."""

from collections.abc import Callable
from contextlib import AbstractContextManager as Lock
from dataclasses import replace

from ..corpus.prepared import Prepared
from ..objectives import objective_of
from ..recipes.model_names import CHALLENGER, CHAMPION
from ..recipes.recipe import Recipe
from ..tracking.artifacts import SCORES, fetched
from ..tracking.models.damage import damage_to
from ..tracking.models.exposure import Exposure
from ..tracking.models.loading import load_with_exposure
from ..tracking.registry import Registry, Version
from ..tracking.tags import VersionState
from .verdict import Candidate, Champion, Verdict, judge, judge_first, other_task


def pass_through_gate(version: Version, data: Prepared, recipe: Recipe, alias_lock: Callable[[], Lock]) -> VersionState:
    """Judge a version, and give it its alias.

    Scoring a champion takes long, so the lock is not held for it. If the champion changes meanwhile, the new one
    is scored in turn. A version that is the champion already, as after a run that was cut off, is left so.
    """
    registry = Registry(data.workspace, version.name)
    while not (champion := registry.champion()) or champion.number != version.number:
        verdict = _verdict(version, champion, data, recipe)
        with alias_lock():
            if registry.champion() == champion:
                _carry_out(registry, version.number, verdict)
                return registry.version(version.number).state
    return replace(champion.state, verdict=CHAMPION)


def _verdict(version: Version, champion: Version | None, data: Prepared, recipe: Recipe) -> Verdict:
    objective, run = objective_of(recipe), version.run
    with fetched(data.workspace, f"{run.weights_uri}/{Exposure.FILE}") as file:
        candidate = Candidate(version.lineage, Exposure.load(file.parent), objective.recorded(run.read_json(SCORES)))

    if champion is None:
        verdict = judge_first(candidate, objective, data)
    elif damage := damage_to(champion):
        verdict = other_task(version.lineage, champion.lineage) or judge_first(candidate, objective, data, False)
        verdict = replace(verdict, reason=f"The champion {damage.problem} {verdict.reason}")
    else:
        model, exposure = load_with_exposure(data.workspace, str(champion), recipe.device)
        state = champion.state
        rival = Champion(champion.lineage, exposure, model, champion.number, state.shortfall, state.restored)
        verdict = judge(candidate, rival, objective, data.text)
    return _with_scores_reconciled(verdict, len(candidate.tally), version.scores[candidate.tally.metric.key])


def _with_scores_reconciled(verdict: Verdict, examples: int, test_score: float) -> Verdict:
    """Say why the gate's score for the candidate is not the one that the run reports, where it is not."""
    if not (comparison := verdict.comparison):
        return verdict
    gate, reported = map(comparison.metric.format, (comparison.candidate, test_score))
    if gate == reported:
        return verdict
    if comparison.examples < examples:
        cause = f"leaves out {examples - comparison.examples:,} test texts that one of the models has seen"
    else:
        cause = "cuts the few test documents into passages, which lose context at each cut"
    return replace(verdict, reason=f"{verdict.reason} Its test score, {reported}, differs because the gate {cause}.")


def _carry_out(registry: Registry, number: int, verdict: Verdict) -> None:
    if verdict.comparison:
        low, high = verdict.comparison.interval
        registry.update(number, difference=verdict.comparison.difference, interval_low=low, interval_high=high)
    # The verdict comes last, so that whoever sees it also sees what explains it.
    registry.update(number, reason=verdict.reason, verdict=CHAMPION if verdict.wins else CHALLENGER)
    if verdict.wins:
        registry.promote(number, verdict.shortfall)
    else:
        registry.mark_challenger(number)
