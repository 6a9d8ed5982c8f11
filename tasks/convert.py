"""Stage 2: clean, split documents or pairs in data/text."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.text_folder import TextFolder
from .objectives import objective_of
from .orchestration.progress import say
from .recipes.recipe import Recipe
from .workspace.folders import Workspace
from .workspace.outputs import digest, make_once

VERSION = 2  # raise it when the same source would give another corpus


@task(cache_policy=NO_CACHE)
def convert(workspace: Workspace, recipe: Recipe, copies: list[Path]) -> TextFolder:
    contents = [copy.parent.name for copy in copies]
    settings = [asdict(each) for each in (recipe.reading, recipe.pairs, recipe.split)]
    text = TextFolder(workspace.text / digest(contents, settings, VERSION))
    objective = objective_of(recipe)
    make_once(text.path, lambda folder: objective.convert(copies, TextFolder(folder)), objective.text_files)
    say(f"Corpus: {text.facts()['summary']}")
    return text
