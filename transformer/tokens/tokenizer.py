"""Text to token ids, and back."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import tokenizers
from tokenizers import decoders, models, pre_tokenizers

from ..errors import UserError
from .words import join_words

BOUNDARY, UNKNOWN = "<|endoftext|>", "<unk>"
STRETCH_CHARACTERS, MANY_CHARACTERS = 30_000, 300_000
MOST_WORDS_KEPT = 200_000
WORD_CHARACTERS = 20  # texts that are shorter on average have nothing to cut
BEFORE_A_WORD = re.compile(r"(?<=\S)(?= \S)")
BETWEEN_WORDS = re.compile(r" (?<=\S )(?=\S)")


def stretches(text: str, length: int) -> Iterator[str]:
    """A text in parts of about this length, cut before a word if possible, where no token crosses."""
    start = 0
    while len(text) - start > length:
        cut = BEFORE_A_WORD.search(text, start + length, start + length + 1000)
        end = cut.start() if cut else start + length
        yield text[start:end]
        start = end
    yield text[start:]


class Tokenizer:
    """A tokenizer of any kind, with a special token that stands between documents."""

    FILE = "tokenizer.json"
    BOUNDARY_FILE = "special_tokens_map.json"  # only where a pretrained model has its own name for that token

    def __init__(self, inner: tokenizers.Tokenizer, boundary: str = BOUNDARY) -> None:
        inner.add_special_tokens([boundary])
        inner.encode_special_tokens = True  # a document that spells a special token is still text
        inner.no_truncation()
        inner.no_padding()
        self._inner, self.boundary_name = inner, boundary
        self._tokens_of: dict[str, tuple[int, ...]] = {}
        special = {token.content: id for id, token in inner.get_added_tokens_decoder().items() if token.special}
        self.size: int = inner.get_vocab_size()
        self.boundary: int = special.pop(boundary)
        self.unknown: int | None = special.get(UNKNOWN, special.get("[UNK]"))
        self.special_tokens = list(special.values())
        self.is_by_word = isinstance(inner.model, models.WordLevel) and inner.decoder is None
        self.is_by_character = isinstance(inner.decoder, decoders.Fuse)
        cutter = inner.pre_tokenizer
        has_word_pattern = isinstance(cutter, pre_tokenizers.ByteLevel) and cutter.use_regex
        has_extras = inner.normalizer or not all(each.special for each in inner.get_added_tokens_decoder().values())
        self._words_stand_alone = has_word_pattern and not has_extras
        self.cuts_at_spaces = self._words_stand_alone or self.is_by_word or self.is_by_character

    @classmethod
    def from_file(cls, path: Path, boundary: str = BOUNDARY) -> Self:
        try:
            return cls(tokenizers.Tokenizer.from_file(str(path)), boundary)
        except Exception as error:  # the library raises nothing narrower
            raise UserError(f"{path} is not a tokenizer.json of the tokenizers library: {error}") from None

    @classmethod
    def load(cls, folder: Path) -> Self:
        named = folder / cls.BOUNDARY_FILE
        boundary = json.loads(named.read_bytes())["eos_token"] if named.exists() else BOUNDARY
        return cls.from_file(folder / cls.FILE, boundary)

    def save(self, folder: Path) -> None:
        self._inner.save(str(folder / self.FILE))
        named = folder / self.BOUNDARY_FILE
        if self.boundary_name != BOUNDARY or named.exists():
            named.write_text(json.dumps({"eos_token": self.boundary_name}), encoding="utf-8")

    def text_tokens(self) -> list[int]:
        """The tokens that stand for text."""
        return sorted(set(range(self.size)) - {self.boundary, *self.special_tokens})

    def as_json(self) -> str:
        return self._inner.to_str()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        if not self._words_stand_alone or sum(map(len, texts)) < max(MANY_CHARACTERS, WORD_CHARACTERS * len(texts)):
            return self._encode(texts)
        # Much text has few distinct words, so each is encoded once.
        split = [BETWEEN_WORDS.split(text) for text in texts]
        self._tokens_of = tokens_of = self._tokens_of if len(self._tokens_of) < MOST_WORDS_KEPT else {}
        new = list(set(chain.from_iterable(words[1:] for words in split)).difference(tokens_of))
        tokens_of.update(zip(new, map(tuple, self._encode([" " + word for word in new])), strict=True))
        firsts = self._encode([words[0] for words in split])
        return [
            [*first, *chain.from_iterable(map(tokens_of.__getitem__, words[1:]))]
            for first, words in zip(firsts, split, strict=True)
        ]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        if max(map(len, texts), default=0) <= STRETCH_CHARACTERS:
            return [each.ids for each in self._inner.encode_batch_fast(list(texts), add_special_tokens=False)]
        # The library needs a hundred bytes for each character of a text, and gives each text to one thread.
        parts = [(number, part) for number, text in enumerate(texts) for part in stretches(text, STRETCH_CHARACTERS)]
        encodings = self._inner.encode_batch_fast([part for _, part in parts], add_special_tokens=False)
        tokens: list[list[int]] = [[] for _ in texts]
        for (number, _), encoding in zip(parts, encodings, strict=True):
            tokens[number] += encoding.ids
        return tokens

    def ends(self, text: str) -> list[int]:
        """Where in the text each of its tokens ends."""
        ends: list[int] = []
        start = 0
        for part in stretches(text, STRETCH_CHARACTERS):
            ends += [start + end for _, end in self._inner.encode(part, add_special_tokens=False).offsets]
            start += len(part)
        return ends

    def decode(self, tokens: Sequence[int]) -> str:
        spoken = [token for token in tokens if token != self.boundary]
        if self.is_by_word:
            return join_words([self._inner.id_to_token(token) or UNKNOWN for token in spoken])
        return self._inner.decode(spoken, skip_special_tokens=False)


class Detokenizer:
    """Decodes a token at a time. Each sees the token before it, which decides its spacing."""

    def __init__(self, tokenizer: Tokenizer, before: Sequence[int] = ()) -> None:
        self._decode, self._before = tokenizer.decode, list(before[-4:])  # a character has at most four tokens
        self._pending: list[int] = []

    def add(self, token: int, is_last: bool = False) -> str:
        """The whole characters that this token completes."""
        self._pending.append(token)
        text = self._decode(self._before + self._pending)
        if text.endswith("\ufffd") and not is_last:
            return ""  # part of a character: its other bytes are in the tokens to come
        piece = text[len(self._decode(self._before)) :]
        self._before, self._pending = self._pending, []
        return piece
