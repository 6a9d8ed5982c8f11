"""A translator's tokens: one tokenizer, and for each language the tokens that get a row in the network."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from ..config import TokenizerConfig
from .casual import casual_variants
from .fitting import fit_tokenizer
from .tokenizer import Tokenizer

SPECIAL = PAD, START, END, UNKNOWN = range(4)


@dataclass(frozen=True)
class Vocabulary:
    """One language's rows: the four special ones, then one for each of `tokens`."""

    language: str
    tokenizer: Tokenizer
    tokens: list[int]

    def __len__(self) -> int:
        return len(SPECIAL) + len(self.tokens)

    @cached_property
    def _rows(self) -> list[int]:
        """Each token's row."""
        rows = {token: row for row, token in enumerate(self.tokens, len(SPECIAL))}
        return [rows.get(token, UNKNOWN) for token in range(self.tokenizer.size)]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's rows, then END."""
        row_of = self._rows.__getitem__
        return [[*map(row_of, each), END] for each in self.tokenizer.encode(_spaced(texts))]

    def decode(self, rows: Sequence[int]) -> str:
        text = self.tokenizer.decode([self.tokens[row - len(SPECIAL)] for row in rows if row not in SPECIAL])
        return " ".join(text.replace("\ufffd", "").splitlines()).strip()


@dataclass(frozen=True)
class PairTokenizer:
    FILE = "vocabularies.json"

    source: Vocabulary
    target: Vocabulary

    @classmethod
    def fit(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        languages: tuple[str, str],
        config: TokenizerConfig,
        pretrained: Tokenizer | None = None,
    ) -> Self:
        if not pretrained and config.kind != "word":
            tokenizer = fit_tokenizer(_spaced([*sources, *targets]), config)
            return cls(*(Vocabulary(language, tokenizer, tokenizer.text_tokens()) for language in languages))

        # Each language gets rows only for the tokens that it uses: a few thousand of XLM-RoBERTa's 250,000.
        sides = _spaced([typed for each in sources for typed in casual_variants(each)]), _spaced(targets)
        tokenizer = pretrained or fit_tokenizer(chain(*sides), TokenizerConfig(kind="word", vocabulary=2**31))
        most, text_tokens = None if pretrained else config.vocabulary, set(tokenizer.text_tokens())
        counts = [Counter(filter(text_tokens.__contains__, chain(*tokenizer.encode(texts)))) for texts in sides]
        used = [[token for token, _ in count.most_common(most)] for count in counts]
        return cls(Vocabulary(languages[0], tokenizer, used[0]), Vocabulary(languages[1], tokenizer, used[1]))

    def encode_sources(self, texts: Sequence[str]) -> list[list[int]]:
        """A capital that only starts the sentence would hide a known word: "Hello" may be "He", "llo"."""
        lowered = self.source.encode([text[:1].lower() + text[1:] for text in map(str.lstrip, texts)])
        both = zip(self.source.encode(texts), lowered, strict=True)
        return [min(options, key=lambda rows: len(rows) + rows.count(UNKNOWN)) for options in both]

    @property
    def cuts_at_spaces(self) -> bool:
        return self.source.tokenizer.cuts_at_spaces

    @property
    def is_joint(self) -> bool:
        return self.source.tokens == self.target.tokens

    @property
    def languages(self) -> tuple[str, str]:
        return self.source.language, self.target.language

    @classmethod
    def load(cls, folder: Path) -> Self:
        tokenizer, sides = Tokenizer.load(folder), json.loads((folder / cls.FILE).read_text(encoding="utf-8"))
        return cls(**{name: Vocabulary(side["language"], tokenizer, side["tokens"]) for name, side in sides.items()})

    def save(self, folder: Path) -> None:
        self.source.tokenizer.save(folder)
        sides = {name: {"language": side.language, "tokens": side.tokens} for name, side in vars(self).items()}
        (folder / self.FILE).write_text(json.dumps(sides), encoding="utf-8")


def languages_in(folder: Path) -> tuple[str, ...]:
    """Those of the tokenizer in a folder. A language model's has none."""
    if not (folder / PairTokenizer.FILE).exists():
        return ()
    sides = json.loads((folder / PairTokenizer.FILE).read_bytes())
    return sides["source"]["language"], sides["target"]["language"]


def _spaced(texts: Sequence[str]) -> list[str]:
    """With a space before it, the first word has the tokens that it would have anywhere else."""
    return [" " + " ".join(text.split()) for text in texts]
