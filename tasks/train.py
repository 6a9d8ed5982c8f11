"""Stage 4: trained weights, their settings and their curves, in an MLflow run."""

import time
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from transformer.token_folder import TokenFolder

from .corpus.splits import TRAIN, VALIDATION
from .corpus.text_folder import TextFolder
from .recipe import Recipe, dotted
from .recipe_text import explained
from .reporting import say, shared_progress_bar
from .tracking.exposure import Exposure
from .tracking.lineage import Lineage
from .tracking.model_files import load_with_exposure
from .tracking.registry import Registry
from .tracking.runs import Run


@task(cache_policy=NO_CACHE)
def train(recipe: Recipe, text: TextFolder, tokens: TokenFolder, parent: str | None, force: bool) -> tuple[Run, bool]:
    """The run that holds the weights, and whether they were trained just now."""
    lineage = Lineage.of(recipe, text, parent, str(flow_run.id))
    if not force and (earlier := _reusable(recipe.name, lineage.key)):
        say("Nothing to train: the data, the recipe and the budget are unchanged. --force trains anyway.")
        return earlier, False

    run = Run.start(recipe.name, lineage)
    with run.failing_with_errors():
        _train(run, recipe, text, tokens, parent)
    return run, True


def _reusable(model: str, key: str) -> Run | None:
    """The latest run of this key, unless its version was since deleted."""
    runs = Run.trained(model, key)
    return next((run for run in runs if "verdict" not in run.tags or Registry(model).of_run(run.id)), None)


def _train(run: Run, recipe: Recipe, text: TextFolder, tokens: TokenFolder, parent: str | None) -> None:
    # torch is slow to import, and a run with nothing to do never needs it.
    from transformer import training
    from transformer.loop import Progress
    from transformer.sizing import plan_training

    parent_model, inherited = load_with_exposure(parent, "cpu") if parent else (None, Exposure())
    started = time.monotonic()  # a slow download of the parent must not eat the budget
    plan = plan_training(tokens, recipe.model, recipe.training, recipe.budget, recipe.device, parent_model)
    say(f"Training {plan}" + f", from {parent}" * bool(parent))
    run.log_settings(dict(dotted({**asdict(plan), "tokenizer": asdict(recipe.tokenizer)})))
    run.log_text(explained(recipe), "recipe.yaml")
    run.log_file(text.facts_file)

    with run.metric_log() as log, shared_progress_bar("Training") as show:

        def report(now: Progress) -> None:
            log.add({"train_loss": now.loss, "validation_loss": now.validation_loss}, now.step)
            show(now.done, f"loss {now.loss:.3f}, {timedelta(seconds=round(now.seconds_left))} left, step {now.step}")

        model = training.train(tokens, plan, parent_model, report, started)
        with TemporaryDirectory() as folder:
            model.save(Path(folder))
            Exposure(text.fingerprints(TRAIN, VALIDATION), inherited.everything()).save(Path(folder))
            run.log_weights(Path(folder))
        log.add({"train_seconds": time.monotonic() - started, "parameters": model.network.size()})
    run.tag("trained", "true")
