"""Stage 5: scores on every token of the test split, and samples."""

import json
from dataclasses import asdict, dataclass

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.config import Sampling

from .corpus.splits import TEST
from .corpus.text_folder import TextFolder
from .recipe import Recipe
from .reporting import say
from .tracking.runs import WEIGHTS, Run

EVALUATION_FILE = "evaluation.json"
SAMPLES, PROMPT_WORDS = 3, 6


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    samples: list[str]


@task(cache_policy=NO_CACHE)
def evaluate(recipe: Recipe, text: TextFolder, run: Run) -> Evaluation:
    if "evaluated" in run.tags:
        return Evaluation(**json.loads(run.read_text(EVALUATION_FILE)))

    from transformer.language_model import LanguageModel

    with run.failing_with_errors():
        texts = text.texts(TEST)
        say(f"Evaluating on {sum(map(len, texts)):,} characters of test text")
        with run.downloaded(WEIGHTS) as weights:
            model = LanguageModel.load(weights, recipe.device)
        openings = [" ".join(each[:100].split(" ")[:PROMPT_WORDS]) for each in texts[:SAMPLES]]
        evaluation = Evaluation(model.score(texts).metrics(), model.generate(openings, Sampling(seed=0)))

        with run.metric_log() as log:
            log.add({f"test_{name}": value for name, value in evaluation.metrics.items()})
        run.log_text(json.dumps(asdict(evaluation), indent=2, ensure_ascii=False), EVALUATION_FILE)
        run.tag("evaluated", "true")
    return evaluation
