"""From strings to a trained model in one call. It cleans nothing, and keeps nothing on disk."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import pyarrow as pa

from .config import Budget, ModelConfig, TokenizerConfig, TrainingConfig
from .errors import require
from .language_model import LanguageModel
from .models import AnyModel
from .pretrained.hub import pretrained_tokenizer
from .tokens.fitting import fit_tokenizer
from .tokens.pair_folder import PairFolder
from .tokens.pair_tokenizer import PairTokenizer
from .tokens.token_folder import TokenFolder
from .training.datasets import Tokens
from .training.loop import Progress
from .training.sizing import plan_training
from .training.train import train
from .translator import Translator

HELD_OUT = 20  # one part in this many picks the best weights


def fit(texts: str | Iterable[str], **settings: Any) -> LanguageModel:
    """A language model of one text, or of several. The end of each is held out for validation.

    Give `minutes`, `steps` or `epochs`. Any field of the other classes in `config` can be named too, as can
    `device`, and `report`, which is called with each `loop.Progress`.
    """
    if hasattr(texts, "columns"):  # a DataFrame, which would otherwise give its headings
        require("text" in texts.columns, "A DataFrame needs a column named text.")
        texts = texts["text"].dropna()  # type: ignore[index]
    chosen, documents = _Settings(**settings), [texts] if isinstance(texts, str) else list(texts)
    require(all(isinstance(each, str) for each in documents), "Give a string, or a list of strings.")
    require(any(len(each) >= HELD_OUT for each in documents), f"Give a text of {HELD_OUT} characters or more.")
    cuts = [(text, len(text) - len(text) // HELD_OUT) for text in documents]
    splits = {"train": [text[:cut] for text, cut in cuts], "validation": [text[cut:] for text, cut in cuts]}
    with TemporaryDirectory() as folder:
        tokens = TokenFolder(Path(folder))
        (chosen.pretrained or fit_tokenizer(splits["train"], chosen.tokenizer)).save(tokens.path)
        for split, parts in splits.items():
            tokens.write(split, _batches({"speaker": "", "year": 0, "text": part} for part in parts if part))
        return cast(LanguageModel, chosen.train(tokens))


def fit_translator(pairs: Iterable[tuple[str, str]], languages: tuple[str, str], **settings: Any) -> Translator:
    """A translator of (source, target) pairs, between `languages` such as ("en", "fr"). The settings are `fit`'s."""
    if hasattr(pairs, "columns"):
        require({"source", "target"} <= set(pairs.columns), "A DataFrame needs columns named source and target.")
        pairs = pairs[["source", "target"]].dropna().to_numpy().tolist()  # type: ignore[index]
    chosen, given = _Settings(**settings), list(pairs)
    are_pairs = all(not isinstance(pair, str) and [type(side) for side in pair] == [str, str] for pair in given)
    require(are_pairs, "Give a list of (source, target) strings.")
    rows = [{"source": source, "target": target} for source, target in dict.fromkeys(map(tuple, given))]
    require(len(rows) >= HELD_OUT, f"Give {HELD_OUT} different pairs or more.")
    splits = {"train": [row for place, row in enumerate(rows) if place % HELD_OUT], "validation": rows[::HELD_OUT]}
    with TemporaryDirectory() as folder:
        tokens = PairFolder(Path(folder))
        sources, targets = ([row[side] for row in splits["train"]] for side in ("source", "target"))
        PairTokenizer.fit(sources, targets, languages, chosen.tokenizer, chosen.pretrained).save(tokens.path)
        for split, some in splits.items():
            tokens.write(split, _batches(some))
        return cast(Translator, chosen.train(tokens))


def _batches(rows: Iterable[dict[str, Any]]) -> list[pa.RecordBatch]:
    return pa.Table.from_pylist([{"id": f"{place:09}", **row} for place, row in enumerate(rows)]).to_batches()


class _Settings:
    def __init__(self, device: str = "auto", report: Callable[[Progress], None] = lambda _: None, **rest: Any) -> None:
        def take(config: Any) -> Any:
            return config(**{each.name: rest.pop(each.name) for each in fields(config) if each.name in rest})

        self.device, self.report = device, report
        self.tokenizer, self.model, self.training = map(take, (TokenizerConfig, ModelConfig, TrainingConfig))
        self.budget = take(Budget)
        require(not rest, f"There is no setting {', '.join(rest)}. transformer/config.py lists them.")
        self.pretrained = pretrained_tokenizer(self.tokenizer.pretrained) if self.tokenizer.pretrained else None

    def train(self, tokens: Tokens) -> AnyModel:
        plan = plan_training(tokens, self.model, self.training, self.budget, self.device)
        return train(tokens, plan, report=self.report)
