import numpy as np
import pytest

import hustings
from hustings.commands import status
from tasks.gate.comparison import Comparison
from tasks.gate.verdict import Candidate, Champion, decide
from tasks.metrics.tally import BITS_PER_BYTE, Tally
from tasks.tracking.pruning import prunable
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.store import connect
from tasks.tracking.tags import Lineage
from transformer.errors import UserError

from ...speeches import speeches
from ..conftest import here


def lineage(recipe, characters):
    return Lineage.from_tags({"recipe_hash": recipe, "data_characters": str(characters)})


def candidate(recipe="same", characters=100):
    return Candidate(lineage(recipe, characters), None, None)


def holder(characters=100, **standing):
    return Champion(lineage("same", characters), None, None, 1, **standing)


def trailing_by(difference):
    return Comparison(1.5 + difference, 1.5, (difference - 0.01, difference + 0.01), examples=40)


@pytest.mark.parametrize(
    ("newcomer", "champion", "difference", "wins"),
    [
        (candidate("other"), holder(restored=True), -0.001, True),
        (candidate(), holder(), 0.0, False),
        (candidate(characters=102), holder(), 0.01, True),
        (candidate(characters=102), holder(), 0.02, False),
        (candidate(characters=98), holder(), 0.01, False),
        (candidate("other", characters=102), holder(), 0.01, False),
        (candidate(characters=102), holder(restored=True), 0.01, False),
    ],
)
def test_only_the_same_recipe_on_more_data_wins_a_tie(newcomer, champion, difference, wins):
    assert decide(newcomer, champion, trailing_by(difference)).wins == wins


def test_ties_cannot_walk_the_champion_downhill():
    champion, wins = holder(), []
    for characters in range(101, 105):
        verdict = decide(candidate(characters=characters), champion, trailing_by(0.006))
        wins.append(verdict.wins)
        champion = holder(characters, shortfall=verdict.shortfall) if verdict.wins else champion
    assert wins == [True, True, False, False]


def test_the_interval_matches_the_standard_error_of_paired_documents():
    random, sizes = np.random.default_rng(1), np.full(400, 1000)
    rival = random.normal(1000, 200, 400)
    ours = rival + random.normal(-5, 20, 400)
    comparison = Comparison.of(*(Tally(BITS_PER_BYTE, np.column_stack([bits, sizes])) for bits in (ours, rival)))
    half_width = 1.96 * np.std(ours - rival) / 400**0.5 / 1000
    expected = (comparison.difference - half_width, comparison.difference + half_width)
    assert comparison.interval == pytest.approx(expected, abs=0.15 * half_width)


def test_rollback_retraces_every_promotion_that_still_has_a_version(champion):
    registry = Registry(here(), "history")
    for _ in range(4):
        registry.add(Run(here(), champion.run_id))
    for number in (1, 2, 2, 4, 3, 2):
        registry.promote(number)
    connect(here()).delete_model_version("history", "4")
    assert [registry.rollback() for _ in range(3)] == [3, 2, 1]
    with pytest.raises(UserError, match="no earlier champion"):
        registry.rollback()


def test_status_reports_a_model_without_a_champion_and_ignores_other_peoples(own, run_flow):
    run_flow("weak", speeches(100), steps=1)
    for name in ("Churn model", "churn"):
        connect(here()).create_registered_model(name)
        connect(here()).create_model_version(name, "file:///elsewhere", tags={"test_bleu": "n/a"})
    (problem,) = status._champions(here())["problems"]
    assert problem.startswith("weak has no champion. Of weak/1, the gate said: It does not beat")
    assert list(hustings.versions()["name"]) == ["churn", "weak"]
    assert prunable(own) == []


def test_the_verdict_explains_a_score_that_is_not_the_one_reported(own, run_flow):
    outcome = run_flow("few", speeches(20, length=9000), steps=300)
    assert f"Its test score, {outcome.metrics['bits_per_byte']:.4f}, differs because" in outcome.reason


@pytest.mark.parametrize("variable", ["MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"])
def test_databricks_is_refused(own, monkeypatch, variable):
    monkeypatch.setenv(variable, "databricks-uc")
    with pytest.raises(UserError, match="cannot use Databricks"):
        connect(here())
