"""BLEU, chrF and METEOR: how much of the reference's wording a translation has. Each comes with its signature."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

import numpy as np
import sacrebleu

from transformer.errors import UserError, require

from ..corpus.languages import base_code, english_name
from .tally import BLEU, CHRF, Metric, Tally, mean_of

# Languages without spaces. sacrebleu's own choice for Japanese needs MeCab and its dictionary.
TOKENIZERS = {"zh": "zh", "yue": "zh"} | dict.fromkeys(["ja", "th", "km", "khm", "lo", "lao", "my", "mya"], "char")

Signed = tuple[Tally, str]


def bleu(translations: Sequence[str], references: Sequence[str], language: str) -> Signed:
    return _counted(BLEU, _bleu(language), translations, references)


def chrf(translations: Sequence[str], references: Sequence[str]) -> Signed:
    return _counted(CHRF, sacrebleu.CHRF(), translations, references)


def meteor(translations: Sequence[str], references: Sequence[str], language: str, synonyms: bool = False) -> Signed:
    from nltk.stem import SnowballStemmer
    from nltk.translate.meteor_score import single_meteor_score

    name = english_name(language).lower()
    has_stemmer, words = name in SnowballStemmer.languages, _bleu(language).tokenizer
    stemmer = SimpleNamespace(stem=cache(SnowballStemmer(name).stem) if has_stemmer else str)
    thesaurus = wordnet() if synonyms else SimpleNamespace(synsets=lambda word: [])
    scores = [
        single_meteor_score(words(reference).split(), words(translation).split(), stemmer=stemmer, wordnet=thesaurus)
        for translation, reference in zip(translations, references, strict=True)
    ]
    signature = (
        f"case:lower|tok:{words.signature()}|stem:{f'snowball-{name}' if has_stemmer else 'none'}"
        f"|syn:{'wordnet' if synonyms else 'none'}|nltk:{version('nltk')}"
    )
    return mean_of("METEOR", scores), signature


def wordnet() -> object:
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError:
        raise UserError("WordNet is not installed. Run `python -m nltk.downloader wordnet`.") from None
    return wordnet


def _bleu(language: str) -> sacrebleu.BLEU:
    # `force`, because a corpus may come tokenized.
    return sacrebleu.BLEU(tokenize=TOKENIZERS.get(base_code(language), "13a"), force=True)


def _counted(metric: Metric, scorer: Any, translations: Sequence[str], references: Sequence[str]) -> Signed:
    # sacrebleu would score as many sentences as the shorter list has.
    require(len(translations) == len(references), f"{len(translations)} translations for {len(references)} references.")
    # These two methods are the halves of corpus_score, and what sacrebleu's own bootstrap calls.
    counts = np.array(scorer._extract_corpus_statistics(translations, [references]), float)
    metric = replace(
        metric, of_totals=lambda totals: scorer._compute_score_from_stats(totals.astype(int).tolist()).score
    )
    return Tally(metric, counts), str(scorer.get_signature())
