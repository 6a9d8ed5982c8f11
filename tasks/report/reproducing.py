"""The command that trains a version again."""

import json
import shlex
from pathlib import Path
from typing import Any

from ..recipes.recipe import BUILT_IN, dotted, load_recipe
from ..tracking.tags import Lineage

DEFAULT = "speeches"
OPTIONS = ("name", "budget.minutes", "budget.steps", "budget.epochs", "device")


def command_for(lineage: Lineage) -> str:
    """A recipe is known by its description. The settings of a user's own are spelled out, over the default recipe."""
    settings = dict(dotted(json.loads(lineage.recipe))) | {"start_from": lineage.parent, "from_champion": False}
    description = settings.pop("description")
    recipe = [name for name in BUILT_IN if load_recipe(name, Path()).description == description]
    return shlex.join(["hustings", "ingest-train", *recipe, *_options(recipe[0] if recipe else DEFAULT, settings)])


def _options(recipe: str, settings: dict[str, Any]) -> list[str]:
    words, built_in = [], dict(dotted(load_recipe(recipe, Path()).as_dict()))
    for name, value in settings.items():
        if value == built_in.get(name) or name == "notify":
            continue
        short = name.rpartition(".")[2]
        if short in ("source", "gate_on"):
            words += [word for source in value for word in (f"--{short.replace('_', '-')}", source)]
        elif name not in OPTIONS:
            words += ["--set", f"{short}={value if isinstance(value, str) else json.dumps(value)}"]
        elif value is not None:
            words += [f"--{short}", str(value)]
    return words
