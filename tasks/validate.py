"""For a sweep: a trial's scores on the whole validation split."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.prepared import Prepared
from .corpus.splits import VALIDATION
from .objectives import objective_of
from .orchestration.flow_run import attending
from .recipes.recipe import Recipe
from .tracking.models.loading import load_model
from .tracking.runs import Run
from .workspace.outputs import digest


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
