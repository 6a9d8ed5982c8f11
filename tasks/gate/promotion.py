"""Carry out the gate's verdict on a version, and record why."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager as Lock
from dataclasses import asdict, replace

from ..corpus.prepared import Prepared
from ..corpus.splits import SplitConfig
from ..corpus.text_folder import Report
from ..forgetting.deletion import delete_replaced
from ..metrics.wording import counted
from ..objectives import objective_of, scored_tokens
from ..recipes.gate_settings import GateConfig
from ..recipes.model_names import CHALLENGER, CHAMPION
from ..recipes.recipe import Recipe
from ..tracking.artifacts import CHANGES, SCORES
from ..tracking.models.corpora import exposure_of
from ..tracking.models.damage import damage_to
from ..tracking.models.loading import load_model
from ..tracking.models.parents import untuned_parent
from ..tracking.registry import Registry, Version
from ..tracking.tags import VersionState
from ..workspace.console import progress_bar
from ..workspace.outputs import digest
from .changes import Changes
from .judging import Candidate, Champion, TestSet, judge, judge_against_parent, judge_first
from .record import Record
from .verdict import Verdict, held_to_required_score, other_task


def rules_of(recipe: Recipe, data: Prepared) -> str:
    """A name for the settings that a verdict depends on. It is empty for the defaults."""
    if replace(recipe.gate, screen=True) == GateConfig():
        return ""
    evaluation_set = data.evaluation_set and data.evaluation_set.facts()["hash"]
    return digest(recipe.gate.tolerance, recipe.gate.required_score, evaluation_set)


def needs_another_verdict(version: Version, rules: str) -> bool:
    """A version is judged again if the champion may not stay, and a challenger also if the rules have changed."""
    is_challenger = version.state.verdict == CHALLENGER
    champion = Registry(version.run.workspace, version.name).champion()
    if champion and champion.number == version.number:
        return False
    if champion and champion.state.read_forgotten:
        return True
    return is_challenger and (version.state.rules != rules or damage_to(champion) is not None)


def pass_through_gate(version: Version, data: Prepared, recipe: Recipe, alias_lock: Callable[[], Lock]) -> VersionState:
    """Judge a version, and give it its alias.

    Scoring a champion takes long, so the lock is not held for it. If the champion changes meanwhile, the new one
    is scored in turn. A version that is the champion already, as after a run that was cut off, is left so.
    """
    registry = Registry(data.workspace, version.name)
    while not (champion := registry.champion()) or champion.number != version.number:
        with progress_bar("Judging", transient=True) as show:
            verdict = _verdict(version, champion, data, recipe, lambda done: show(done, "of the test texts"))
        with alias_lock():
            if registry.champion() == champion:
                _carry_out(registry, version.number, verdict, rules_of(recipe, data))
                return registry.version(version.number).state
    return replace(champion.state, verdict=CHAMPION)


def _verdict(version: Version, champion: Version | None, data: Prepared, recipe: Recipe, report: Report) -> Verdict:
    if champion and (refusal := other_task(version.lineage, champion.lineage)):
        return refusal
    if data.evaluation_set:  # it is held out even where the corpus is learnt whole
        tests = TestSet(objective_of(replace(recipe, split=SplitConfig())), data.evaluation_set, report)
    else:
        tests = TestSet(objective_of(recipe, scored_tokens(version.run)), data.text, report)
    candidate, damage = _candidate(version, tests, data), damage_to(champion)
    record, is_parent = Record.of(champion) if champion and not damage else None, version.run.state.is_parent

    if champion and record and not champion.state.read_forgotten:
        model = load_model(data.workspace, str(champion), recipe.device)
        verdict = judge(candidate, Champion(champion.number, champion.state, record, model), tests, data)
    else:
        verdict = judge_first(candidate, tests, data, not champion)
        if verdict.wins and not is_parent and (parent := untuned_parent(data, recipe)):
            verdict = judge_against_parent(candidate, parent, tests)
        if champion:
            problem = damage.problem if damage else "has read text that was forgotten."
            verdict = replace(verdict, reason=f"The champion {problem} {verdict.reason}")
    if is_parent:
        verdict = replace(
            verdict, reason=f"It is {data.parent}, unchanged: training did not improve on it. {verdict.reason}"
        )
    verdict = held_to_required_score(verdict, recipe.gate)
    if not data.evaluation_set:
        verdict = verdict.adding(_why_scores_differ(verdict, tests, version.scores[candidate.tally.metric.key]))

    before = (record.contents, record.text) if record else (None, None)
    changes = Changes.between(tests.objective.UNIT, before, (data.text.contents, data.text))
    tables = [asdict(each) for each in (verdict.declines, changes.table()) if each]
    version.run.log_text(json.dumps(tables, indent=1), CHANGES)
    return verdict.adding(str(changes))


def _candidate(version: Version, tests: TestSet, data: Prepared) -> Candidate:
    """With the scores that its run stored, if they are on these very examples."""
    objective = tests.objective
    tally = None if data.evaluation_set else objective.recorded(version.run.read_json(SCORES))
    if tally is None or len(tally) != len(tests.examples):
        model = load_model(data.workspace, str(version), objective.recipe.device)
        tally, _ = objective.score(model, tests.examples, tests.report)
    return Candidate(exposure_of(version.run), tally)


def _why_scores_differ(verdict: Verdict, tests: TestSet, test_score: float) -> str:
    """Say why the gate's score for the candidate is not the one that the run reports, where it is not."""
    if not (comparison := verdict.comparison):
        return ""
    gate, reported = map(comparison.metric.format, (comparison.candidate, test_score))
    if gate == reported:
        return ""
    if left_out := len(tests.examples) - len(comparison.texts.ids):
        cause = f"leaves out {counted(left_out, 'test text')} that one of the models has seen, or nearly"
    else:
        cause = "cuts the few test documents into passages, which lose context at each cut"
    return f"Its test score, {reported}, differs because the gate {cause}."


def _carry_out(registry: Registry, number: int, verdict: Verdict, rules: str) -> None:
    if verdict.comparison:
        low, high = verdict.comparison.interval
        registry.update(number, difference=verdict.comparison.difference, interval_low=low, interval_high=high)
    # The verdict comes last, so that whoever sees it also sees what explains it.
    registry.update(number, rules=rules, reason=verdict.reason, verdict=CHAMPION if verdict.wins else CHALLENGER)
    if verdict.wins:
        registry.promote(number, verdict.shortfall)
        delete_replaced(registry)
    else:
        registry.mark_challenger(number)
