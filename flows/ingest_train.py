"""From a corpus to a registered model."""

from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from tasks.gate.shrinkage import shrinkage
from tasks.orchestration.flow_labels import SCHEDULED, UNATTENDED
from tasks.orchestration.flow_run import working_on
from tasks.orchestration.handover import usable_pool
from tasks.orchestration.locks import run_lock
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.progress import say
from tasks.orchestration.secret_urls import hide_parameters
from tasks.recipes.recipe import load_recipe
from tasks.tracking.lineage import lineage_of
from tasks.tracking.models.damage import damage_to
from tasks.tracking.registry import Registry
from tasks.tracking.resuming import run_for
from tasks.workspace.folders import Workspace
from transformer.errors import require

from .stages import Preparer, conclude


@flow(name="ingest-train", persist_result=False)
def ingest_train(
    recipe: str = "speeches",
    source: str | list[str] | None = None,
    name: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    device: str | None = None,
    overrides: dict[str, Any] | None = None,
    force: bool = False,
    pool: str | None = None,
) -> Outcome:
    """Download, convert, tokenize, train, evaluate and register.

    Args:
        recipe: A built-in recipe, a YAML file, or "" if `overrides` has every setting.
        source: A URL, file, archive or folder to use instead of the recipe's. Paths start at the workspace.
        name: The registered model's name, instead of the recipe's.
        minutes: Train for this long.
        steps: Train for this many steps.
        epochs: Train for this many passes over the corpus.
        device: auto, cpu, mps, cuda or cuda:N.
        overrides: Any other settings, such as {"model.width": 128}.
        force: Train even if the data, the recipe and the budget are unchanged.
        pool: Train and evaluate on a worker of this pool, such as gpu.
    """
    hide_parameters()
    workspace, budget = Workspace.current(), {"minutes": minutes, "steps": steps, "epochs": epochs}
    settings = load_recipe(recipe, workspace.home, overrides, source=source, name=name, device=device, **budget)
    registry = Registry(workspace, settings.name)

    with working_on(workspace, settings.name), run_lock(workspace, settings.name):
        data = Preparer(workspace)(settings)
        lineage = lineage_of(settings, data, flow_run.id)
        if loss := shrinkage(registry, lineage):
            is_scheduled = {SCHEDULED, UNATTENDED} & set(flow_run.tags)
            require(force or not is_scheduled, f"{loss} If that is meant, train it once with `hustings ingest-train`.")
            say(loss)
        run = run_for(registry, lineage, force)
        state = run.state
        if state.verdict:
            say("Nothing to train: the data, the recipe and the budget are unchanged. --force trains anyway.")
        outcome = conclude(settings, data, run, usable_pool(pool), trained=not state.trained)
        if not (outcome.trained or outcome.promoted) and (damage := damage_to(registry.champion())):
            say(str(damage))
        outcome.record()
    return outcome
