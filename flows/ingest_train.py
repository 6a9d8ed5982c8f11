"""From a corpus to a registered model."""

from dataclasses import dataclass
from typing import Any

from prefect import flow

from tasks.convert import convert
from tasks.download import download
from tasks.evaluate import evaluate
from tasks.locks import run_lock
from tasks.recipe import load_recipe
from tasks.register import register
from tasks.tokenize import tokenize
from tasks.tracking.parents import parent_of
from tasks.train import train
from tasks.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    model: str
    version: int
    trained: bool
    promoted: bool
    reason: str
    run_id: str
    train_seconds: float
    metrics: dict[str, float]
    caveat: str
    samples: list[str]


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
) -> Outcome:
    """Download, convert, tokenize, train, evaluate and register.

    Args:
        recipe: A built-in recipe, or a YAML file.
        source: A URL, file, archive or folder to use instead of the recipe's. Paths start at the workspace.
        name: The registered model's name, instead of the recipe's.
        minutes: Train for this long.
        steps: Train for this many steps.
        epochs: Train for this many passes over the corpus.
        device: auto, cpu, mps, cuda or cuda:N.
        overrides: Any other settings, such as {"model.width": 128}.
        force: Train even if the data, the recipe and the budget are unchanged.
    """
    home, budget = Workspace.current().home, {"minutes": minutes, "steps": steps, "epochs": epochs}
    settings = load_recipe(recipe, home, overrides, source=source, name=name, device=device, **budget)

    with run_lock(settings.name):
        copies = download(settings)
        text = convert(settings, copies)
        parent = parent_of(settings)
        tokens = tokenize(settings, text, parent)
        run, trained = train(settings, text, tokens, parent, force)
        evaluation = evaluate(settings, text, run)
        registration = register(settings, text, tokens, run)

    return Outcome(
        model=settings.name,
        version=registration.version,
        trained=trained,
        promoted=registration.promoted,
        reason=registration.reason,
        run_id=run.id,
        train_seconds=run.metrics["train_seconds"] if trained else 0.0,
        metrics=evaluation.metrics,
        caveat=evaluation.caveat,
        samples=evaluation.samples,
    )
