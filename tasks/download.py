"""Stage 1: the sources, byte for byte, in data/raw."""

from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.addresses import public
from .corpus.sources import snapshot
from .messages import say
from .queries import revealed
from .recipe import Recipe
from .workspace import Workspace


@task(cache_policy=NO_CACHE)
def download(recipe: Recipe) -> list[Path]:
    say(f"Source: {', '.join(map(public, recipe.source))}")
    return [snapshot(revealed(source), Workspace.current()) for source in recipe.source]
