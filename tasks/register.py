"""Stage 6: a version in the registry, the gate's verdict on it, and its report."""

from dataclasses import dataclass

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.prepared import Prepared
from .orchestration.flow_run import attending
from .orchestration.locks import alias_lock
from .orchestration.progress import say
from .recipes.model_names import CHALLENGER, CHAMPION
from .recipes.recipe import Recipe
from .tracking.artifact_names import REPORT
from .tracking.lineage import Lineage
from .tracking.models.loading import damage_to_champion
from .tracking.registry import Registry
from .tracking.runs import Run


@dataclass(frozen=True)
class Registration:
    version: int
    promoted: bool
    """Whether this call made it the champion."""
    reason: str


@task(cache_policy=NO_CACHE)
def register(recipe: Recipe, data: Prepared, run: Run) -> Registration:
    registry = Registry(recipe.name)
    version = registry.of_run(run.id)
    verdict = run.tags.get("verdict")
    # A challenger is judged again if the champion that it lost to can no longer be used.
    if version and verdict and not (verdict == CHALLENGER and damage_to_champion(recipe.name)):
        return Registration(int(version.version), False, version.tags.get("reason", ""))

    from .gate.promotion import pass_through_gate
    from .report.page import report_of
    from .tracking.models.logged_model import log_model

    with attending(run):
        scores = {name: str(value) for name, value in run.metrics.items() if name.startswith("test_")}
        tags = Lineage.from_tags(run.tags).tags() | scores | {"caveat": run.tags["caveat"]}
        version = version or registry.add(log_model(run, is_translator=bool(recipe.direction)), run.id, tags)
        number = int(version.version)
        alias, reason = pass_through_gate(registry, number, run, data, recipe, lambda: alias_lock(recipe.name))
        run.log_text(report_of(registry.version(number)), REPORT)
        run.finish()
        run.tag("verdict", alias)  # last, because a run with a verdict is never taken up again
    say(f"{recipe.name}/{number} is the {alias}. {reason}")
    return Registration(number, alias == CHAMPION, reason)
