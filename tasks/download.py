"""Stage 1: the sources, byte for byte, in data/raw."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.sources.addresses import public
from .corpus.sources.copies import snapshot
from .orchestration.progress import say
from .orchestration.secret_urls import revealed
from .recipes.recipe import Recipe
from .workspace.folders import Workspace


@task(cache_policy=NO_CACHE)
def download(workspace: Workspace, recipe: Recipe) -> list[Path]:
    """The copies of the source, and then those of the evaluation set."""
    say(f"Source: {', '.join(map(public, recipe.source))}")
    return [snapshot(revealed(source), workspace) for source in (*recipe.source, *recipe.gate.gate_on)]
