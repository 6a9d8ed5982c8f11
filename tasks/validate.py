"""For a sweep: a trial's scores on the whole validation split."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from .attendance import attending
from .corpus.splits import VALIDATION
from .objectives import objective_of
from .outputs import digest
from .prepared import Prepared
from .recipe import Recipe
from .tracking.model_files import load_model
from .tracking.runs import Run


@task(cache_policy=NO_CACHE)
def validate(recipe: Recipe, data: Prepared, run: Run) -> None:
    if "validated" in run.tags:
        return
    with attending(run), run.weights() as weights:
        objective = objective_of(recipe)
        examples = objective.examples(data.text, VALIDATION)
        _, metrics = objective.score(load_model(str(weights), recipe.device), examples)
        run.log_metrics({f"validation_{name}": value for name, value in metrics.items()})
        run.finish()
        run.tag("validated", digest(repr(examples)))
