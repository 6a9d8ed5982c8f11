"""Show what the pipeline reads from a source."""

import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasks.workspace.console import console, progress_bar
from tasks.workspace.folders import Workspace

from ..options import Settings, Source, overrides

if TYPE_CHECKING:
    from tasks.corpus.text_folder import AnyCorpus
    from tasks.recipes.recipe import Recipe

MOST_SHOWN = 50  # drops for one reason


def convert(source: Source, /, *more: Source, pairs: bool = False, text: bool = False, settings: Settings = ()) -> None:
    """Print a source's clean documents or pairs, one JSON object a line. What was dropped goes to standard error.

    Args:
        pairs: Read sentences and their translations.
        text: Print the plain text instead; for pairs, with a tab between the two.
    """
    from tasks.corpus.conversion import MARKUP

    corpus = read_corpus(Workspace.current(), [source, *more], pairs, overrides(settings))
    shown: Counter[str] = Counter()
    for drop in corpus.ledger.dropped:
        shown[drop.reason] += 1
        if drop.reason != MARKUP and shown[drop.reason] <= MOST_SHOWN:  # the summary gives the totals
            console.print(f"Dropped {drop}")
    console.print(corpus.summary())

    # A bar would be torn by the lines, if both went to a terminal.
    with nullcontext() if sys.stdout.isatty() else progress_bar("Writing", transient=True):
        sys.stdout.writelines(corpus.as_text() if text else corpus.as_json())


def read_corpus(workspace: Workspace, sources: list[str], pairs: bool, settings: dict[str, Any]) -> AnyCorpus:
    from tasks.objectives import Translation, objective_of

    recipe = recipe_for(sources, settings)
    return (Translation(recipe) if pairs else objective_of(recipe)).read(paths_of(workspace, recipe))


def recipe_for(sources: list[str], changes: dict[str, Any]) -> Recipe:
    from tasks.recipes.recipe import load_recipe

    return load_recipe("", Path.cwd(), changes, name="corpus", source=sources)


def paths_of(workspace: Workspace, recipe: Recipe) -> list[Path]:
    from tasks.corpus.sources.copies import readable

    return [readable(source, workspace) for source in recipe.source]
