"""The names that files and headings give to languages."""

import re
from collections.abc import Iterable

from transformer.tokens.languages import primary_language

# By two-letter code: the English name, then other codes and names. Any other language works by its code alone.
NAMES = {
    code: names
    for code, *names in map(
        str.split,
        [
            *("ar arabic ara", "cs czech ces", "da danish dan", "de german deu ger deutsch", "el greek ell"),
            *("en english eng", "es spanish spa español", "fi finnish fin", "fr french fra fre français"),
            *("he hebrew heb", "hi hindi hin", "hu hungarian hun", "it italian ita italiano"),
            *("ja japanese jpn jp 日本語", "ko korean kor", "nb norwegian nob", "nl dutch nld", "pl polish pol"),
            *("pt portuguese por", "ro romanian ron", "ru russian rus", "sv swedish swe", "th thai tha"),
            *("tr turkish tur", "uk ukrainian ukr", "vi vietnamese vie", "zh chinese zho cmn 中文"),
        ],
    )
}
CODES = {name: code for code, names in NAMES.items() for name in (code, *names)}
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


def english_name(tag: str) -> str:
    return NAMES[base_code(tag)][0].title() if base_code(tag) in NAMES else tag


def englishness(sentences: Iterable[str]) -> int:
    """How many of the commonest English words the sentences hold, each counted up to five times."""
    words = [word.lower() for sentence in sentences for word in ENGLISH_WORDS.findall(sentence)]
    return sum(min(5, words.count(word)) for word in set(words))
