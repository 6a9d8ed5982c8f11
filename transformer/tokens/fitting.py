"""Fit each kind of tokenizer to a training split."""

from collections import Counter
from collections.abc import Iterable

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

from ..config import TokenizerConfig
from .tokenizer import BOUNDARY, STRETCH_CHARACTERS, UNKNOWN, Tokenizer, stretches
from .words import WORD


def fit_tokenizer(texts: Iterable[str], config: TokenizerConfig) -> Tokenizer:
    fit = {"bpe": _byte_pairs, "character": _characters, "word": _words}[config.kind]
    return Tokenizer(fit((part for text in texts for part in stretches(text, STRETCH_CHARACTERS)), config.vocabulary))


def _byte_pairs(texts: Iterable[str], size: int) -> tokenizers.Tokenizer:
    """Start from all 256 bytes, so that no text is unknown, and merge the commonest pair again and again."""
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, special_tokens=[BOUNDARY], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def _characters(texts: Iterable[str], size: int) -> tokenizers.Tokenizer:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(text)
    tokens = [BOUNDARY, UNKNOWN, *sorted(character for character, _ in counts.most_common(size - 2))]
    # Byte-pair encoding with nothing to merge leaves each character by itself.
    model = models.BPE({token: id for id, token in enumerate(tokens)}, merges=[], unk_token=UNKNOWN)
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.add_special_tokens([BOUNDARY, UNKNOWN])
    tokenizer.decoder = decoders.Fuse()
    return tokenizer


def _words(texts: Iterable[str], size: int) -> tokenizers.Tokenizer:
    tokenizer = tokenizers.Tokenizer(models.WordLevel(unk_token=UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(tokenizers.Regex(WORD), behavior="removed", invert=True)
    trainer = trainers.WordLevelTrainer(vocab_size=size, special_tokens=[BOUNDARY, UNKNOWN], show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer
