"""A corpus has whole, tidy sentences. People type "hello how are you". A translator must learn both."""

import re

FINAL_MARKS = ".!?。！？．… \u00a0\u202f"
# Apostrophes, and marks within a number, are part of a word.
PUNCTUATION = re.compile(r"""(?<!\d)[.,:]|[.,:](?!\d)|(?<=[^\W\d])-|[;!?¡¿"“”«»…]""")
UNSPACED_PUNCTUATION = re.compile("[。、，．！？「」『』]")


def casual_variants(sentence: str) -> tuple[str, str, str]:
    """As it is written; without its commas and final mark; and in lower case with no punctuation."""
    bare = " ".join(PUNCTUATION.sub(" ", UNSPACED_PUNCTUATION.sub("", sentence)).lower().split())
    return sentence, sentence.replace(", ", " ").rstrip(FINAL_MARKS) or sentence, bare or sentence
