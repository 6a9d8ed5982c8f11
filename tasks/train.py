"""Stage 4: trained weights, their settings and their curves, in an MLflow run."""

import time
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.formats import checksums
from transformer.training.plan import Plan

from .corpus.prepared import Prepared
from .corpus.splits import TRAIN, VALIDATION
from .objectives import objective_of
from .orchestration.flow_run import running
from .orchestration.progress import say, shared_progress_bar
from .recipes.as_yaml import explained
from .recipes.recipe import Recipe, dotted
from .tracking.artifacts import RECIPE, WEIGHTS
from .tracking.models.corpora import log_contents
from .tracking.models.exposure import Exposure
from .tracking.models.logged_model import log_model
from .tracking.models.parents import load_parent
from .tracking.runs import Run
from .tracking.training_log import TrainingLog, discard_checkpoint
from .workspace.console import progress_bar

# torch is slow to import, and a run with nothing to do never needs it.
if TYPE_CHECKING:
    from transformer.models import AnyModel
    from transformer.training.datasets import Tokens


@task(cache_policy=NO_CACHE)
def train(recipe: Recipe, data: Prepared, run: Run) -> None:
    if not run.state.trained:
        with running(run):
            _train(recipe, data, run)
            run.update(trained=True)
            discard_checkpoint(run)


def plan_of(
    recipe: Recipe, data: Prepared, run: Run, parent: AnyModel | None = None, tokens: Tokens | None = None
) -> Plan:
    """Chosen once, so that a run goes on as it began."""
    from transformer.training.datasets import open_tokens
    from transformer.training.sizing import moved, plan_training

    if stored := run.state.plan:
        return moved(Plan.from_json(stored), recipe.training, recipe.device)
    parent = parent or load_parent(data, recipe)[0]
    with progress_bar("Sizing the network", transient=True):
        tokens = tokens or open_tokens(data.tokens)
        plan = plan_training(tokens, recipe.model, recipe.training, recipe.budget, recipe.device, parent)
    run.update(plan=plan.as_json())
    return plan


def _train(recipe: Recipe, data: Prepared, run: Run) -> None:
    from transformer.training import train as training
    from transformer.training.checkpoint import read_state
    from transformer.training.datasets import open_tokens
    from transformer.training.loop import Progress

    parent, inherited = load_parent(data, recipe)
    log = TrainingLog(run)
    log.fetch_checkpoint()
    started = time.monotonic()  # a slow download must not eat the budget
    tokens = open_tokens(data.tokens)
    plan, earlier = plan_of(recipe, data, run, parent, tokens), read_state(log.checkpoint)
    _announce(plan, data, earlier.step)
    run.log_settings(_settings(plan, recipe, parent))
    run.log_text(explained(recipe), RECIPE)
    run.log_file(data.text.facts_file)
    log_contents(run, data.text)

    with log, shared_progress_bar("Training") as show, TemporaryDirectory() as folder:
        weights = Path(folder, WEIGHTS)  # the logged model takes this name for it

        def report(now: Progress) -> None:
            log.add({"train_loss": now.loss, "validation_loss": now.validation_loss}, now.step)
            if now.warning:
                say(now.warning)
            if now.has_checkpoint:
                log.add_checkpoint(now.step)
            show(now.done, f"loss {now.loss:.3f}, {timedelta(seconds=round(now.seconds_left))} left, step {now.step}")

        show(None, "is compiling the network first" if plan.training.compile else "")
        model = training.train(tokens, plan, parent, report, started, log.checkpoint)
        if model is parent:
            say(f"Training did not improve on {data.parent}, so this is that model, unchanged.")
            run.update(is_parent=True)
        model.save(weights)
        Exposure(data.text.fingerprints(TRAIN, VALIDATION), inherited.everything()).save(weights)
        checksums.record_all(weights)
        log.add({"train_seconds": earlier.seconds + time.monotonic() - started, "parameters": model.network.size()})
        log.finish()
        objective = objective_of(recipe)
        log_model(run, weights, objective.OPTIONS, objective.EXAMPLE)


def _settings(plan: Plan, recipe: Recipe, parent: AnyModel | None) -> dict[str, Any]:
    """A pretrained model has its origin in place of a design and a tokenizer."""
    from transformer.pretrained.network import PretrainedNetwork
    from transformer.training.tuning_plan import CHANGEABLE

    settings = asdict(plan)
    if parent and isinstance(parent.network, PretrainedNetwork):
        settings["model"] = {name: settings["model"][name] for name in CHANGEABLE}
        return dict(dotted(settings | {"pretrained": asdict(parent.network.base.origin)}))
    return dict(dotted(settings | {"tokenizer": asdict(recipe.tokenizer)}))


def _announce(plan: Plan, data: Prepared, step: int) -> None:
    from transformer.training.distributed.launch import torchrun_arguments

    start = f", from {data.parent}" if data.parent else ""
    say(f"Training {plan}{start}. Resuming at step {step:,}" if step else f"Training {plan}{start}")
    if plan.left_out:
        say(f"Left out {plan.left_out:,} pairs of over {plan.model.context} tokens. A larger context takes them in.")
    for host in range(1, plan.training.hosts):
        say(f"On host {host}, run: torchrun {' '.join(torchrun_arguments(plan.training, host))}")
