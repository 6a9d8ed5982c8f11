"""Check a request to a served model. The limits keep one request from holding the server for minutes."""

from typing import Any

import numpy as np

from .config import Decoding, Sampling
from .errors import require
from .language_model import LanguageModel
from .protocol import Model

MOST_TEXTS = 10_000
MOST_CHARACTERS = 250_000
MOST_TOKENS_EACH = 10_000
MOST_TOKENS = 200_000
MOST_NO_REPEAT = 200
MOST_CHARACTERS_TIMES_BEAM = 1_000_000


def checked_texts(model: Model, given: Any, options: dict[str, Any]) -> list[str]:
    """The texts of a request: one string, a list of strings, or a table with one column of them."""
    texts = _one_column(given)
    characters = sum(map(len, texts))
    _at_most(MOST_TEXTS, len(texts), "texts", "Send them in several requests.")
    _at_most(MOST_CHARACTERS, characters, "characters", "Send less text at once.")
    if isinstance(model, LanguageModel):
        sampling, remedy = Sampling(**options), "Lower max_tokens or sentences"
        tokens = sampling.token_limit(model.tokenizer.is_by_character)
        _at_most(MOST_TOKENS_EACH, tokens, "new tokens for each prompt", f"{remedy}.")
        _at_most(MOST_TOKENS, tokens * len(texts), "new tokens in all", f"{remedy}, or send fewer prompts.")
        _at_most(MOST_NO_REPEAT, sampling.no_repeat, "tokens in no_repeat", "Lower it.")
    else:
        work = characters * Decoding(**options).beam
        _at_most(MOST_CHARACTERS_TIMES_BEAM, work, "characters times beam", "Lower beam, or send less text at once.")
    return texts


def _one_column(given: Any) -> list[str]:
    cells = np.array(given, dtype=object, ndmin=1)
    is_column = cells.size == len(cells) and all(isinstance(cell, str) for cell in cells.flat)
    require(is_column, 'Give a list of strings, such as ["a", "b"], or a table with one column of them.')
    return [str(cell) for cell in cells.flat]


def _at_most(limit: int, asked: int, what: str, remedy: str) -> None:
    require(asked <= limit, f"The request has {asked:,} {what}, and the limit is {limit:,}. {remedy}")
