"""A repository's tokenizer, as transformers loads it or as a `Tokenizer`."""

from pathlib import Path
from typing import Any

import tokenizers

from ...errors import require
from ...hub import Repository, file_of, quietly
from ..tokenizer import Tokenizer

FEWEST_TOKENS = 20  # that stand for text


def pretrained_tokenizer(name: str) -> Tokenizer:
    """For a network that is trained from scratch: by the name of a hub repository, or from a tokenizer.json."""
    return Tokenizer.from_file(Path(name) if name.endswith(".json") else file_of(name, Tokenizer.FILE))


def auto_tokenizer(folder: Path, name: str) -> Any:
    with quietly(name):
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    # Given no files, transformers makes a tokenizer that has only its special tokens.
    has_words = len(tokenizer) >= len(tokenizer.all_special_ids) + FEWEST_TOKENS
    require(has_words, f"{name} has no tokenizer. Save the model's tokenizer in the same folder.")
    return tokenizer


def tokenizer_of(repository: Repository) -> tuple[Tokenizer, tuple[int, ...]]:
    """A language model's, and the tokens that it puts before every text. Its end token stands between documents."""
    name = repository.origin.name
    theirs = auto_tokenizer(repository.folder, name)
    require(hasattr(theirs, "backend_tokenizer"), f"The tokenizer of {name} has no form as a {Tokenizer.FILE}.")
    require(theirs.eos_token, f"{name} has no token that ends a text, so it is no model for writing. Name a GPT.")
    has_start = theirs.bos_token_id is not None and theirs("a")["input_ids"][0] == theirs.bos_token_id
    inner = tokenizers.Tokenizer.from_str(theirs.backend_tokenizer.to_str())
    return Tokenizer(inner, theirs.eos_token), (theirs.bos_token_id,) if has_start else ()
