"""Stage 3: a tokenizer, and the corpus as token ids, in data/tokens."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from .corpus.text_folder import TextFolder
from .objectives import objective_of
from .orchestration.progress import say
from .recipes.recipe import Recipe
from .tracking.models.parents import given_tokenizer
from .workspace.folders import Workspace
from .workspace.outputs import digest, digest_tokenizer, make_once

VERSION = 2  # raise it when the same corpus would give other tokens


@task(cache_policy=NO_CACHE)
def tokenize(workspace: Workspace, recipe: Recipe, text: TextFolder, parent: str | None) -> Path:
    with given_tokenizer(workspace, recipe, parent) as (pretrained, parents_folder):

        def fill(folder: Path) -> None:
            say("Tokenizing")
            objective_of(recipe).tokenize(text, folder, pretrained, parents_folder)

        given = digest_tokenizer(parents_folder) if parents_folder else pretrained and pretrained.as_json()
        settings = given or asdict(recipe.tokenizer), recipe.direction
        path = workspace.tokens / digest(text.facts()["hash"], settings, VERSION)
        make_once(path, fill, objective_of(recipe).token_files)
    return path
