"""The names that files and headings give to languages."""

import re
from collections.abc import Iterable

from langcodes import Language, tag_is_valid

from transformer.tokens.languages import primary_language

# The languages that a heading or a file's name is recognized as. Any other must be named in the recipe, because
# id, no, to, src, val and dev are all codes of languages too.
COMMON = "ar cs da de el en es fi fr he hi hu it ja ko nb nl pl pt ro ru sv th tr uk vi zh".split()  # noqa: SIM905


def _names_of(code: str) -> list[str]:
    language = Language.get(code)
    return [code, language.to_alpha3(), language.to_alpha3("B"), english_name(code), language.autonym()]


def english_name(tag: str) -> str:
    """French for fr-CA, and the tag itself for a language that has no name."""
    code = primary_language(tag)
    name = Language.get(code).language_name() if tag_is_valid(code) and code != "zxx" else tag
    return name.removesuffix(" Bokmål")


CODES = {name.lower(): code for code in COMMON for name in _names_of(code)} | {"jp": "ja", "cmn": "zh"}
ENGLISH_WORDS = re.compile(
    r"\b(?:the|you|your|and|with|this|that|what|how|are|is|it|of|to|I|she|his|they|have|not|hello|thanks?|good)\b",
    re.IGNORECASE,
)


def code_of(name: str) -> str:
    """French, fra and FR are all fr."""
    return CODES.get(name.strip().lower(), name.strip().lower())


def base_code(tag: str) -> str:
    """zh-CN and zho_Hans are both zh."""
    return code_of(primary_language(tag))


def englishness(sentences: Iterable[str]) -> int:
    """How many of the commonest English words the sentences hold, each counted up to five times."""
    words = [word.lower() for sentence in sentences for word in ENGLISH_WORDS.findall(sentence)]
    return sum(min(5, words.count(word)) for word in set(words))
