"""Stage 5: scores on every token of the test split, and samples."""

import json
from dataclasses import asdict, dataclass

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.config import Sampling

from .corpus.overlap import unseen
from .corpus.text_folder import TextFolder
from .recipe import Recipe
from .reporting import shared_progress_bar
from .tracking.model_files import load_with_exposure
from .tracking.runs import SCORES, WEIGHTS, Run

EVALUATION = "evaluation.json"
SAMPLES, PROMPT_WORDS = 3, 6


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    caveat: str
    samples: list[str]


@task(cache_policy=NO_CACHE)
def evaluate(recipe: Recipe, text: TextFolder, run: Run) -> Evaluation:
    if "evaluated" not in run.tags:
        with run.failing_with_errors():
            evaluation = _evaluate(run, text, recipe.device)
            with run.metric_log() as log:
                log.add({f"test_{name}": value for name, value in evaluation.metrics.items()})
            run.log_text(json.dumps(asdict(evaluation), indent=2, ensure_ascii=False), EVALUATION)
            run.tag("caveat", evaluation.caveat)
            run.tag("evaluated", "true")
    return Evaluation(**json.loads(run.read_text(EVALUATION)))


def _evaluate(run: Run, text: TextFolder, device: str) -> Evaluation:
    documents, passages = text.test_documents(), text.test_passages()
    with run.downloaded(WEIGHTS) as weights:
        model, exposure = load_with_exposure(str(weights), device)
    with shared_progress_bar("Evaluating") as show:
        scores, caveat = model.score(passages, lambda done: show(done, "of the test split")), model.caveat
    run.log_text(scores.as_json(), SCORES)

    fair = unseen((each.text for each in passages), exposure.inherited)
    if 0 < len(fair) < len(passages):
        scores = scores[fair]
        caveat += f" The scores leave out {len(passages) - len(fair)} test texts that an earlier model trained on."
    elif passages != documents:  # the gate's passages lose a little context at each cut
        scores = model.score(documents)
    if not fair:
        caveat += " A model that it was started from was trained on the test text."

    openings = [each.text[:100].strip().rpartition(" ")[0].split(" ")[:PROMPT_WORDS] for each in passages[:SAMPLES]]
    samples = model.generate([" ".join(words) for words in openings], Sampling(seed=0))
    return Evaluation(scores.metrics(), caveat.strip(), samples)
