"""Stage 3: a tokenizer, and the corpus as token ids, in data/tokens."""

from dataclasses import asdict
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from transformer.token_folder import TokenFolder
from transformer.tokenizer import Tokenizer

from .corpus.splits import SPLITS, TRAIN
from .corpus.text_folder import TextFolder
from .outputs import digest, make_once
from .recipe import Recipe
from .reporting import say
from .workspace import Workspace

VERSION = 1  # raise it when the same corpus would give other tokens
DOCUMENTS_AT_ONCE = 256


@task(cache_policy=NO_CACHE)
def tokenize(recipe: Recipe, text: TextFolder) -> TokenFolder:
    def fill(folder: Path) -> None:
        say("Fitting the tokenizer")
        Tokenizer.fit(text.texts(TRAIN), recipe.tokenizer).save(folder)
        for split in SPLITS:
            TokenFolder(folder).write(split, text.table(split).to_batches(DOCUMENTS_AT_ONCE))

    path = Workspace.current().tokens / digest(text.facts()["hash"], asdict(recipe.tokenizer), VERSION)
    make_once(path, fill)
    return TokenFolder(path)
