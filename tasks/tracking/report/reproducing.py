"""The command that trains a version again."""

import json
import shlex
from pathlib import Path
from typing import Any

from ...recipe import BUILT_IN, dotted, load_recipe
from ..lineage import Lineage

OPTIONS = ("name", "budget.minutes", "budget.steps", "budget.epochs", "device")


def command_for(lineage: Lineage) -> str:
    """A run records its settings and not its recipe's file, so this starts from the nearest built-in one."""
    settings = dict(dotted(json.loads(lineage.recipe))) | {"start_from": lineage.parent}
    del settings["description"]
    shortest = min((_command(name, settings) for name in BUILT_IN), key=len)
    return shlex.join(shortest)


def _command(recipe: str, settings: dict[str, Any]) -> list[str]:
    words, built_in = ["hustings", "ingest-train", recipe], dict(dotted(load_recipe(recipe, Path()).as_dict()))
    for name, value in settings.items():
        if value == built_in.get(name):
            continue
        short = name.rpartition(".")[2]
        if name == "source":
            words += [word for source in value for word in ("--source", source)]
        elif name not in OPTIONS:
            words += ["--set", f"{short}={value if isinstance(value, str) else json.dumps(value)}"]
        elif value is not None:
            words += [f"--{short}", str(value)]
    return words
