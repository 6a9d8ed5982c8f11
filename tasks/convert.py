"""Stage 2: clean, split documents in data/text."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.conversion import build_corpus
from .corpus.text_folder import TextFolder
from .outputs import digest, make_once
from .recipe import Recipe
from .reporting import say
from .workspace import Workspace

VERSION = 1  # raise it when the same source would give another corpus


@task(cache_policy=NO_CACHE)
def convert(recipe: Recipe, copies: list[Path]) -> TextFolder:
    contents = [copy.parent.name for copy in copies]
    text = TextFolder(Workspace.current().text / digest(contents, asdict(recipe.split), VERSION))
    make_once(text.path, lambda folder: TextFolder(folder).write(build_corpus(copies, recipe.split)))
    say(f"Corpus: {text.facts()['summary']}")
    return text
