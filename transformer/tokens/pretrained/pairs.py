"""A pretrained translator's tokenizer, with the calls that our own PairTokenizer has."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ...errors import require
from ...hub import BASE_FOLDER, Origin, Repository, write_files
from ..pair_tokenizer import END, SPECIAL, PairTokenizer
from .directions import Direction, Languages, direction_for
from .texts import auto_tokenizer

MOST_UNKNOWN = 0.5


@dataclass(frozen=True)
class Side:
    """One language's rows: the four special ones, then one for each of the tokenizer's ids."""

    inner: Any
    is_target: bool
    prefix: str = ""

    def __len__(self) -> int:
        has_own = self.is_target and getattr(self.inner, "separate_vocabs", False)
        codes = getattr(self.inner, "lang_code_to_id", {}).values()
        return len(SPECIAL) + max([len(self.inner.decoder if has_own else self.inner), *(id + 1 for id in codes)])

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's rows, then END. A source has all that the model wants around it, such as its prefix."""
        tidy = [self.prefix + " ".join(text.split()) for text in texts]
        if not tidy:
            return []
        # A text that spells a special token is still text.
        options = {"add_special_tokens": not self.is_target, "split_special_tokens": True}
        encoded = self.inner(**{"text_target" if self.is_target else "text": tidy}, **options)["input_ids"]
        return [[*(len(SPECIAL) + id for id in ids), END] for ids in encoded]

    def decode(self, rows: Sequence[int]) -> str:
        ids = [row - len(SPECIAL) for row in rows if row not in SPECIAL]
        text = self.inner.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return " ".join(text.split())


class PretrainedPairTokenizer:
    cuts_at_spaces = is_joint = False

    def __init__(self, inner: Any, files: dict[str, bytes], direction: Direction) -> None:
        self.files, self.direction, self.languages = files, direction, direction.languages
        if direction.codes:
            inner.src_lang, inner.tgt_lang = direction.codes
        self.source, self.target = Side(inner, False, direction.prefix), Side(inner, True)
        around = inner(text_target="")["input_ids"]
        self.target_start: list[int] = (
            around[: around.index(inner.eos_token_id)] if inner.eos_token_id in around else []
        )
        padding, end, unknown = inner.pad_token_id or 0, inner.eos_token_id, inner.unk_token_id
        self.special_ids = [padding, padding, end, padding if unknown is None else unknown]
        self.unknown = None if unknown is None else len(SPECIAL) + unknown
        special = {*inner.all_special_ids, *getattr(inner, "lang_code_to_id", {}).values()}
        self.unwritable = sorted(len(SPECIAL) + id for id in special)

    @classmethod
    def of(cls, repository: Repository, languages: Languages, will_learn: bool = False) -> Self:
        name = repository.origin.name
        inner = auto_tokenizer(repository.folder, name)
        direction = direction_for(name, repository.config(), inner, languages, will_learn)
        return cls(inner, repository.small_files(), direction)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / PairTokenizer.FILE).read_bytes())["direction"]
        direction = Direction(tuple(stored["languages"]), stored["prefix"], stored["codes"] and tuple(stored["codes"]))
        base = Repository(Origin(str(folder)), folder / BASE_FOLDER)
        return cls(auto_tokenizer(base.folder, str(folder)), base.small_files(), direction)

    def save(self, folder: Path) -> None:
        write_files(folder / BASE_FOLDER, self.files)
        source, target = ({"language": language} for language in self.languages)
        # With the hash, this one file tells two tokenizers apart.
        hashed = hashlib.sha256(b"".join(self.files.values())).hexdigest()
        stored = {"source": source, "target": target, "direction": asdict(self.direction), "pretrained": hashed}
        (folder / PairTokenizer.FILE).write_text(json.dumps(stored), encoding="utf-8")

    def require_alphabets(self, name: str, sources: Sequence[str], targets: Sequence[str]) -> None:
        """No training teaches a model characters that its tokenizer lacks, as T5's lacks Japanese."""
        for language, side, texts in zip(self.languages, (self.source, self.target), (sources, targets), strict=True):
            share = sum(self.unknown in rows for rows in side.encode(texts)) / max(1, len(texts))
            require(
                share <= MOST_UNKNOWN,
                f"The tokenizer of {name} lacks characters of {share:.0%} of the sentences in '{language}'. "
                "Set start_from to a model that knows the language, or train from scratch.",
            )

    def encode_sources(self, texts: Sequence[str]) -> list[list[int]]:
        return self.source.encode(texts)


AnyPairTokenizer = PairTokenizer | PretrainedPairTokenizer


def load_pair_tokenizer(folder: Path) -> AnyPairTokenizer:
    is_pretrained = "pretrained" in json.loads((folder / PairTokenizer.FILE).read_bytes())
    return (PretrainedPairTokenizer if is_pretrained else PairTokenizer).load(folder)
