"""A corpus has whole, tidy sentences. People type "hello how are you". A translator must learn both."""

import re

FINAL_MARKS = ".!?。！？．… \u00a0\u202f"
# Apostrophes, and marks within a number, are part of a word.
PUNCTUATION = re.compile(r"""(?<!\d)[.,:]|[.,:](?!\d)|(?<=[^\W\d])-|[;!?¡¿"“”«»…]""")
UNSPACED_PUNCTUATION = re.compile("[。、，．！？「」『』]")


def casual_variants(sentence: str) -> tuple[str, str, str]:
    """As it is written; without its commas and final mark; and in lower case with no punctuation."""
    return sentence, unfinished(sentence), bare(sentence) or sentence


def unfinished(sentence: str) -> str:
    return sentence.replace(", ", " ").rstrip(FINAL_MARKS) or sentence


def bare(text: str) -> str:
    """No rule looks past a space, so a sentence may be made bare a word at a time."""
    return " ".join(PUNCTUATION.sub(" ", UNSPACED_PUNCTUATION.sub("", text)).lower().split())
