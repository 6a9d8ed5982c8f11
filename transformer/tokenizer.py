"""Text to token ids, and back."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, trainers

from .config import TokenizerConfig

BOUNDARY = "<|endoftext|>"


class Tokenizer:
    """Byte-level BPE, with one special token that stands between documents."""

    FILE = "tokenizer.json"

    def __init__(self, inner: tokenizers.Tokenizer) -> None:
        inner.encode_special_tokens = True  # a document that spells the boundary token is still text
        self._inner = inner
        self.boundary: int = inner.get_vocab()[BOUNDARY]
        self.size: int = inner.get_vocab_size()

    @classmethod
    def fit(cls, texts: Iterable[str], config: TokenizerConfig) -> Self:
        inner = tokenizers.Tokenizer(models.BPE())
        inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        inner.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=config.vocabulary,
            min_frequency=2,
            special_tokens=[BOUNDARY],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),  # all 256 bytes, so no text is unknown
            show_progress=False,
        )
        inner.train_from_iterator(texts, trainer)
        return cls(inner)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(tokenizers.Tokenizer.from_file(str(folder / cls.FILE)))

    def save(self, folder: Path) -> None:
        self._inner.save(str(folder / self.FILE))

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._inner.encode_batch_fast(texts, add_special_tokens=False)]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._inner.decode(tokens, skip_special_tokens=True)
