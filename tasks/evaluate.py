"""Stage 5: scores on the whole test split, samples, and findings for the report."""

import json
from dataclasses import asdict

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.errors import DamagedError

from .corpus.prepared import Prepared
from .objectives import objective_of
from .objectives.base import Evaluation
from .orchestration.flow_run import attending
from .orchestration.progress import say, shared_progress_bar
from .recipes.recipe import Recipe
from .tracking.artifact_names import CORPUS, EVALUATION, FINDINGS, SCORES
from .tracking.models.loading import load_with_exposure
from .tracking.runs import Run


@task(cache_policy=NO_CACHE)
def evaluate(recipe: Recipe, data: Prepared, run: Run) -> Evaluation:
    if "evaluated" not in run.tags:
        with attending(run):
            _evaluate(recipe, data, run)
    try:
        for name in (CORPUS, SCORES, *filter(run.has, [FINDINGS])):
            run.read_json(name)
        return Evaluation(**run.read_json(EVALUATION))
    except DamagedError as error:
        say(f"{error.problem} Evaluating the model again.")
    run.log_file(data.text.facts_file)
    _evaluate(recipe, data, run)
    return Evaluation(**run.read_json(EVALUATION))


def _evaluate(recipe: Recipe, data: Prepared, run: Run) -> None:
    with run.weights() as weights:
        model, exposure = load_with_exposure(str(weights), recipe.device)
    with shared_progress_bar("Evaluating") as show:
        evaluation, record, findings = objective_of(recipe).evaluate(
            model, data, exposure.inherited, lambda done: show(done, "on the test split")
        )
    run.log_text(record, SCORES)
    run.log_text(findings.as_json(), FINDINGS)
    run.log_metrics({f"test_{name}": value for name, value in evaluation.metrics.items()})
    run.log_text(json.dumps(asdict(evaluation), indent=2, ensure_ascii=False), EVALUATION)
    run.tag("caveat", evaluation.caveat)
    run.tag("evaluated", "true")
