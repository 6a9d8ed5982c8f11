"""Stage 5: scores on the test split, samples, and findings for the report."""

import json
from dataclasses import asdict

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.errors import DamagedError

from .corpus.prepared import Prepared
from .corpus.splits import VALIDATION
from .objectives import COMPARED_TOKENS, objective_of, scored_tokens
from .objectives.base import Evaluation
from .orchestration.flow_run import running
from .orchestration.progress import say, shared_progress_bar
from .recipes.recipe import Recipe
from .tracking.artifacts import CORPUS, EVALUATION, FINDINGS, SCORES
from .tracking.models.loading import load_model, load_with_exposure
from .tracking.runs import Run
from .tracking.tags import as_test_scores
from .workspace.outputs import digest


@task(cache_policy=NO_CACHE)
def evaluate(recipe: Recipe, data: Prepared, run: Run) -> Evaluation:
    if not run.state.evaluated:
        with running(run):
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
        model, exposure = load_with_exposure(data.workspace, str(weights), recipe.device)
    with shared_progress_bar("Evaluating") as show:
        evaluation, record, findings = objective_of(recipe, scored_tokens(run)).evaluate(
            model, data, exposure.inherited, lambda done: show(done, "on the test split")
        )
    run.log_text(json.dumps(record), SCORES)
    run.log_text(findings.as_json(), FINDINGS)
    run.log_metrics(as_test_scores(evaluation.metrics))
    run.log_text(json.dumps(asdict(evaluation), indent=2, ensure_ascii=False), EVALUATION)
    run.update(caveat=evaluation.caveat, evaluated=True)


@task(cache_policy=NO_CACHE)
def validate(recipe: Recipe, data: Prepared, run: Run) -> None:
    """A sweep's trial is scored on the validation split instead. Only the winner sees the test split."""
    if run.state.validated:
        return
    with running(run), run.weights() as weights:
        # Trials may have different plans, and must be scored on the same texts.
        objective = objective_of(recipe, COMPARED_TOKENS if scored_tokens(run) else 0)
        examples = objective.examples(data.text, VALIDATION)
        _, metrics = objective.score(load_model(data.workspace, str(weights), recipe.device), examples)
        run.log_metrics({f"validation_{name}": value for name, value in metrics.items()})
        run.finish()
        run.update(validated=digest(repr(examples)))
