"""Carry out the gate's verdict on a version, and record why."""

from ..model_names import CHALLENGER, CHAMPION
from ..objectives import objective_of
from ..prepared import Prepared
from ..recipe import Recipe
from .artifact_names import SCORES, WEIGHTS
from .exposure import Exposure
from .gate import Candidate, Champion, judge, judge_first
from .lineage import Lineage
from .model_files import load_with_exposure
from .registry import Registry
from .runs import Run


def pass_through_gate(registry: Registry, number: int, run: Run, data: Prepared, recipe: Recipe) -> tuple[str, str]:
    """The alias that the run's version gets, and the reason. The caller holds the alias lock."""
    holder = registry.aliases().get(CHAMPION)
    if holder == number:  # a run that was cut off after the alias moved
        return CHAMPION, registry.version(number).tags.get("reason", "")

    with run.downloaded(f"{WEIGHTS}/{Exposure.FILE}") as file:
        exposure = Exposure.load(file.parent)
    objective = objective_of(recipe)
    candidate = Candidate(Lineage.from_tags(run.tags), exposure, objective.recorded(run.read_text(SCORES)))
    if holder:
        verdict = judge(candidate, _champion(registry, holder, recipe.device), objective, data.text)
    else:
        verdict = judge_first(candidate, objective, data)

    alias = CHAMPION if verdict.wins else CHALLENGER
    registry.tag(number, verdict=alias, reason=verdict.reason)
    if verdict.comparison:
        low, high = verdict.comparison.interval
        registry.tag(number, difference=verdict.comparison.difference, interval_low=low, interval_high=high)
    if verdict.wins:
        registry.promote(number, verdict.shortfall)
    else:
        registry.mark_challenger(number)
    return alias, verdict.reason


def _champion(registry: Registry, number: int, device: str) -> Champion:
    tags = registry.version(number).tags
    model, exposure = load_with_exposure(f"{registry.name}/{number}", device)
    shortfall, restored = float(tags.get("shortfall", 0)), tags.get("restored") == "True"
    return Champion(Lineage.from_tags(tags), exposure, model, number, shortfall, restored)
