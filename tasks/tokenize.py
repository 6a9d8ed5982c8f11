"""Stage 3: a tokenizer, and the corpus as token ids, in data/tokens."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.hub import SMALL_FILES, Repository, files_in
from transformer.tokens.tokenizer import Tokenizer

from .corpus.text_folder import TextFolder
from .objectives import objective_of
from .orchestration.progress import say
from .recipes.recipe import Recipe
from .tracking.models.parents import given_tokenizer
from .workspace.folders import Workspace
from .workspace.outputs import digest, digest_files, digest_tokenizer, make_once

VERSION = 2  # raise it when the same corpus would give other tokens


@task(cache_policy=NO_CACHE)
def tokenize(workspace: Workspace, recipe: Recipe, text: TextFolder, parent: str | None) -> Path:
    with given_tokenizer(workspace, recipe, parent) as (pretrained, parents_folder):

        def fill(folder: Path) -> None:
            say("Tokenizing")
            objective_of(recipe).tokenize(text, folder, pretrained, parents_folder)

        settings = _name_of(parents_folder or pretrained) or asdict(recipe.tokenizer), recipe.direction
        path = workspace.tokens / digest(text.facts()["hash"], settings, VERSION)
        make_once(path, fill, objective_of(recipe).token_files)
    return path


def _name_of(given: Path | Repository | Tokenizer | None) -> str | None:
    if isinstance(given, Repository):
        return digest_files(given.folder, files_in(given.folder, SMALL_FILES))
    if isinstance(given, Path):
        return digest_tokenizer(given)
    return given.as_json() if given else None
