"""Train and load models from Python. Libraries are imported late, because every command loads this file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasks.workspace.folders import Workspace

from .frames import Source, as_paths
from .launching import checked, connected_flow, parameters_for

if TYPE_CHECKING:
    from tasks.orchestration.outcome import Outcome
    from transformer.models import AnyModel


def ingest_train(
    recipe: str = "speeches",
    *,
    source: Source | Sequence[Source] | None = None,
    gate_on: Source | Sequence[Source] | None = None,
    force: bool = False,
    **settings: Any,
) -> Outcome:
    """What `hustings ingest-train` does. The settings are a recipe's, such as `name`, `minutes` and `text_field`."""
    from tasks.recipes.recipe import load_recipe

    workspace = Workspace.current()
    name = load_recipe(recipe, Path.cwd(), settings, source=None if source is None else ["unread"]).name
    with as_paths(workspace.frames / name, source=source, gate_on=gate_on) as paths:
        chosen = checked(load_recipe(recipe, Path.cwd(), settings, **paths))
        return connected_flow(workspace, "ingest_train")(**parameters_for(workspace, chosen), force=force)


def load(model: str, device: str = "auto", languages: tuple[str, str] = ("", "")) -> AnyModel:
    """NAME for its champion, NAME@alias, NAME/3, a folder, or hf:OWNER/NAME, to which `languages` give a direction."""
    from tasks.tracking.models.loading import load_model

    return load_model(Workspace.current(), str(model), device, languages)
