"""Stage 6: a version in the registry, the gate's verdict on it, and its report."""

from dataclasses import dataclass

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.prepared import Prepared
from .gate.promotion import needs_another_verdict, pass_through_gate, rules_of
from .objectives import objective_of
from .orchestration.flow_run import running
from .orchestration.locks import alias_lock
from .orchestration.progress import say
from .recipes.model_names import CHAMPION
from .recipes.recipe import Recipe
from .tracking.artifacts import REPORT
from .tracking.models.loading import registered_files
from .tracking.models.logged_model import log_model
from .tracking.registry import Registry
from .tracking.runs import Run


@dataclass(frozen=True)
class Registration:
    version: int
    promoted: bool
    """Whether this call made it the champion."""
    reason: str
    judged: bool = False
    """Whether the verdict is news."""


@task(cache_policy=NO_CACHE)
def register(recipe: Recipe, data: Prepared, run: Run) -> Registration:
    registry, objective = Registry(data.workspace, recipe.name), objective_of(recipe)
    version, state = registry.of_run(run), run.state
    if version and state.verdict and not needs_another_verdict(version, rules_of(recipe, data)):
        return Registration(version.number, False, version.state.reason)

    from .report.page import report_of

    with running(run):
        if not (version or state.model_id):  # a run of 0.3.0 has only its weights
            with run.weights() as weights:
                log_model(run, weights, objective.OPTIONS, objective.EXAMPLE)
        version = version or registry.add(run)
        judged = pass_through_gate(version, data, recipe, lambda: alias_lock(data.workspace, recipe.name))
        run.log_text(report_of(registry.version(version.number)), REPORT)
        run.finish()
        run.update(verdict=judged.verdict)  # last, because a run with a verdict is never taken up again
    if registry.champion():
        registered_files(data.workspace, recipe.name)  # so that the next `generate` need not import MLflow
    say(f"{version} is the {judged.verdict}. {judged.reason}")
    promoted = judged.verdict == CHAMPION
    is_news = promoted or not state.verdict or judged.reason != version.state.reason
    return Registration(version.number, promoted, judged.reason, is_news)
