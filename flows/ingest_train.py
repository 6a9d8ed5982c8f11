"""From a corpus to a registered model."""

from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from tasks.gate.shrinkage import shrinkage
from tasks.orchestration.flow_run import is_scheduled
from tasks.orchestration.handover import usable_pool
from tasks.orchestration.outcome import Outcome
from tasks.orchestration.progress import say
from tasks.orchestration.states import finished
from tasks.tracking.lineage import lineage_of
from tasks.tracking.models.damage import damage_to
from tasks.tracking.registry import Registry
from tasks.tracking.resuming import run_for
from tasks.workspace.folders import Workspace
from transformer.errors import require

from .stages import Preparer, announce_screening, attending, conclude, recipe_of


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
    gate_on: str | list[str] | None = None,
    notify: str | list[str] | None = None,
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
        gate_on: Your own evaluation set, which takes the place of the test split at the gate.
        notify: Apprise URLs that hear of a failure, the verdict and screened data.
    """
    workspace, budget = Workspace.current(), {"minutes": minutes, "steps": steps, "epochs": epochs}
    options = {"source": source, "name": name, "device": device, "gate_on": gate_on, "notify": notify}
    settings = recipe_of(workspace, recipe, overrides, **options, **budget)
    registry = Registry(workspace, settings.name)

    with attending(workspace, settings) as notifier:
        data = Preparer(workspace, force)(settings)
        announce_screening(settings, data, notifier)
        lineage = lineage_of(settings, data, flow_run.id)
        if loss := shrinkage(registry, lineage, data.text):
            remedy = "If that is meant, train it once with `hustings ingest-train`."
            require(force or not is_scheduled(), f"{loss} {remedy}")
            say(loss)
        run = run_for(registry, lineage, force)
        state = run.state
        if state.verdict:
            say("Nothing to train: the data, the recipe and the budget are unchanged. --force trains anyway.")
        outcome = conclude(settings, data, run, usable_pool(pool), trained=not state.trained)
        if not (outcome.trained or outcome.promoted) and (damage := damage_to(registry.champion())):
            say(str(damage))
        outcome.announce(notifier)
        outcome.record()
    return finished(outcome, outcome.verdict)
