"""Stage 3: a tokenizer, and the corpus as token ids, in data/tokens."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.token_folder import TokenFolder
from transformer.vocabulary import fit_tokenizer

from .corpus.splits import SPLITS, TRAIN
from .corpus.text_folder import TextFolder
from .outputs import digest, make_once
from .recipe import Recipe
from .reporting import say
from .tracking.parents import given_tokenizer
from .workspace import Workspace

VERSION = 1  # raise it when the same corpus would give other tokens
DOCUMENTS_AT_ONCE = 256


@task(cache_policy=NO_CACHE)
def tokenize(recipe: Recipe, text: TextFolder, parent: str | None) -> TokenFolder:
    given = given_tokenizer(recipe, parent)

    def fill(folder: Path) -> None:
        say("Tokenizing")
        (given or fit_tokenizer(text.table(TRAIN)["text"].to_pylist(), recipe.tokenizer)).save(folder)
        for split in SPLITS:
            TokenFolder(folder).write(split, text.table(split).to_batches(DOCUMENTS_AT_ONCE))

    settings = given.as_json() if given else asdict(recipe.tokenizer)
    path = Workspace.current().tokens / digest(text.facts()["hash"], settings, VERSION)
    make_once(path, fill)
    return TokenFolder(path)
