import pytest
from mlflow import MlflowClient

import hustings
from hustings.commands import status
from tasks.tracking.pruning import prunable
from tasks.tracking.registry import Registry
from tasks.tracking.runs import Run
from tasks.tracking.store import connect
from transformer.errors import UserError

from ...speeches import speeches
from ..conftest import here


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


@pytest.mark.slow
def test_the_verdict_explains_a_score_that_is_not_the_one_reported(own, run_flow):
    outcome = run_flow("few", speeches(20, length=9000), steps=300)
    assert f"Its test score, {outcome.metrics['bits_per_byte']:.4f}, differs because" in outcome.reason


@pytest.mark.parametrize("variable", ["MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"])
def test_databricks_is_refused(own, monkeypatch, variable):
    monkeypatch.setenv(variable, "databricks-uc")
    with pytest.raises(UserError, match="cannot use Databricks"):
        connect(here())


def test_a_version_that_has_a_verdict_has_its_reason_and_interval_too(own, run_flow, monkeypatch):
    def set_tag(client, name, *rest):
        real_set_tag(client, name, *rest)
        seen.append(Registry(own, name).version(1).state)

    seen, real_set_tag = [], MlflowClient.set_model_version_tag
    monkeypatch.setattr(MlflowClient, "set_model_version_tag", set_tag)
    run_flow("watched", speeches(100), steps=2)
    first = next(state for state in seen if state.verdict)
    assert first.reason
    assert None not in (first.difference, first.interval_low, first.interval_high)
