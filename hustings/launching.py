"""What comes between a recipe and a flow's run, for the command line and for Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tasks.workspace.folders import Workspace

if TYPE_CHECKING:
    from tasks.recipes.recipe import Recipe


def checked(recipe: Recipe) -> Recipe:
    """A mistake in an address is refused before any work."""
    from tasks.corpus.sources.addresses import require_present
    from tasks.orchestration.endpoints import service_at

    for source in recipe.source:
        require_present(source)
    for source in recipe.gate.gate_on:
        require_present(source, "--gate-on")
    for url in recipe.notify:
        service_at(url)
    return recipe


def connected_flow(workspace: Workspace, name: str, pool: str | None = None) -> Any:
    from .services.prefect_client import connect_to_prefect

    connect_to_prefect(workspace, meanwhile_import=f"flows.{name}", may_start=not pool)
    return getattr(import_module(f"flows.{name}"), name)


def parameters_for(workspace: Workspace, recipe: Recipe) -> dict[str, Any]:
    """A flow's, with the recipe by value. Prefect must be connected."""
    from tasks.corpus.sources.addresses import relative
    from tasks.orchestration.secret_urls import hidden, hidden_whole

    settings = recipe.changes()
    for name in settings.keys() & {"source", "gate.gate_on"}:
        settings[name] = [hidden(relative(source, workspace.home)) for source in settings[name]]
    if recipe.notify:
        settings["notify"] = list(map(hidden_whole, recipe.notify))
    return {"recipe": "", "name": settings.pop("name"), "source": settings.pop("source"), "overrides": settings}
