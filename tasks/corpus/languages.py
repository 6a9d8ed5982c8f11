"""The names that files and headings give to languages."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from unicodedata import normalize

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


@lru_cache(10_000)
def tag_of(name: str) -> str:
    """One spelling for a language with any script and region: pt-br for pt_BR, en-latn for eng_Latn. Or nothing."""
    name = normalize("NFKC", name).strip().lower()
    if not re.fullmatch(r"[^\W\d_]+(( ?\(|[ _-])([a-z]{2}|[a-z]{4}|\d{3})\)?){0,2}", name):
        return CODES.get(name, "")
    language, *subtags = re.findall(r"[^\W_]+", name)
    code = code_of(language)
    if not (len(code) <= 3 and code.isascii() and tag_is_valid("-".join([code, *subtags]))):
        return ""
    return "-".join([Language.get(code).prefer_macrolanguage().language or code, *subtags])


def same_language(first: str, second: str) -> bool:
    """pt is the same as pt_BR, but pt_PT is not. A script and a region do not contradict each other."""
    (ours, *our_subtags), (theirs, *their_subtags) = tag_of(first).split("-"), tag_of(second).split("-")
    differ = any(len(a) == len(b) and a != b for a in our_subtags for b in their_subtags)
    return bool(ours) and ours == theirs and not differ


def englishness(sentences: Iterable[str]) -> int:
    """How many of the commonest English words the sentences hold, each counted up to five times."""
    words = Counter(word.lower() for sentence in sentences for word in ENGLISH_WORDS.findall(sentence))
    return sum(min(5, count) for count in words.values())
