"""Train a recipe, and show the recipes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from .options import AsJson, Settings, describe, overrides, print_json


def ingest_train(
    recipe: str = "speeches",
    /,
    *,
    source: list[str] | None = None,
    name: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    epochs: float | None = None,
    device: str | None = None,
    settings: Settings = (),
    force: bool = False,
    as_json: AsJson = False,
) -> None:
    """Download a corpus, train on it, evaluate the model and register it.

    Args:
        recipe: A built-in recipe, or a YAML file.
        source: A URL, file, archive or folder to use instead of the recipe's. Repeat it for several.
        name: The registered model's name, instead of the recipe's.
        minutes: Train for this long.
        steps: Train for this many steps.
        epochs: Train for this many passes over the corpus.
        device: auto, cpu, mps, cuda or cuda:N.
        force: Train even if the data, the recipe and the budget are unchanged.
    """
    from tasks.corpus.addresses import require_present
    from tasks.recipe import BUILT_IN, load_recipe

    from ..services.prefect_client import connect_to_prefect

    changes = overrides(settings)
    options: dict[str, Any] = {"name": name, "minutes": minutes, "steps": steps, "epochs": epochs, "device": device}
    checked = load_recipe(recipe, Path.cwd(), changes, source=source, **options)
    for each in checked.source:
        require_present(each)

    connect_to_prefect(meanwhile_import="flows.ingest_train")
    from flows.ingest_train import ingest_train

    # Paths here start at the current folder, and the flow's at the workspace.
    recipe = recipe if recipe in BUILT_IN else str(Path(recipe).expanduser().resolve())
    paths = {"start_from": checked.start_from, "tokenizer.pretrained": checked.tokenizer.pretrained}
    changes |= {setting: path for setting, path in paths.items() if path}
    outcome = ingest_train(recipe, list(checked.source), overrides=changes, force=force, **options)

    if as_json:
        print_json(asdict(outcome))
        return
    standing = "champion" if outcome.promoted else "challenger" if outcome.trained else "unchanged"
    print(f"{outcome.model}/{outcome.version} ({standing}): {describe(outcome.metrics)} on the test split")
    if outcome.caveat:
        print(outcome.caveat)
    print(f"\n{outcome.samples[0]}")


def recipes(name: str | None = None, /) -> None:
    """List the built-in recipes, or print one as YAML to edit.

    Args:
        name: A built-in recipe, or a YAML file.
    """
    from tasks.recipe import BUILT_IN, load_recipe
    from tasks.recipe_text import explained

    if name:
        print(explained(load_recipe(name, Path.cwd())), end="")
        return
    for each in BUILT_IN:
        print(f"{each:<{max(map(len, BUILT_IN))}}  {load_recipe(each, Path.cwd()).description}")
