"""From strings to a trained model in one call. It cleans nothing, and keeps nothing on disk."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import pyarrow as pa

from .config import Budget, ModelConfig, TokenizerConfig, TrainingConfig
from .errors import UserError, require
from .language_model import LanguageModel
from .models import AnyModel
from .tokens.fitting import fit_tokenizer
from .tokens.pair_folder import PairFolder
from .tokens.pair_tokenizer import PairTokenizer
from .tokens.pretrained.texts import pretrained_tokenizer
from .tokens.steering import Passage
from .tokens.token_folder import TokenFolder
from .training.datasets import Tokens
from .training.loop import Progress
from .training.sizing import plan_training
from .training.train import load_parent, train
from .translator import Translator

HELD_OUT = 20  # one part in this many picks the best weights


def fit(texts: str | Iterable[str], **settings: Any) -> LanguageModel:
    """A language model of one text, or of several. The end of each is held out for validation.

    A DataFrame has a column `text`, and may have `speaker` and `year`, which generation can then be steered by.

    Give `minutes`, `steps` or `epochs`. Any field of the other classes in `config` can be named too, as can
    `device`; `report`, which is called with each `loop.Progress`; and `start_from`, a model or what `load` takes.
    """
    documents = _passages(texts)
    settings.setdefault("steering", any(each.speaker or each.year for each in documents))
    chosen = _Settings(**settings)
    require(all(isinstance(each.text, str) for each in documents), "Give a string, or a list of strings.")
    require(any(len(each.text) >= HELD_OUT for each in documents), f"Give a text of {HELD_OUT} characters or more.")
    cuts = [(each, len(each.text) - len(each.text) // HELD_OUT) for each in documents]
    splits = {
        "train": [replace(each, text=each.text[:cut]) for each, cut in cuts],
        "validation": [replace(each, text=each.text[cut:]) for each, cut in cuts],
    }
    parent = chosen.parent(("", ""))
    if parent and len(documents) >= 2 * HELD_OUT:  # the ends of short texts are too little to judge a parent by
        splits = _every_twentieth(documents)
    with TemporaryDirectory() as folder:
        tokens, given = TokenFolder(Path(folder)), parent.tokenizer if parent else chosen.pretrained
        (given or fit_tokenizer((each.text for each in splits["train"]), chosen.tokenizer)).save(tokens.path)
        for split, parts in splits.items():
            tokens.write(split, _batches(vars(part) for part in parts if part.text))
        return cast(LanguageModel, chosen.train(tokens, parent))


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
    splits = _every_twentieth(rows)
    parent = chosen.parent(languages)
    with TemporaryDirectory() as folder:
        tokens = PairFolder(Path(folder))
        sources, targets = ([row[side] for row in splits["train"]] for side in ("source", "target"))
        if parent:
            parent.tokenizer.save(tokens.path)
        else:
            PairTokenizer.fit(sources, targets, languages, chosen.tokenizer, chosen.pretrained).save(tokens.path)
        for split, some in splits.items():
            tokens.write(split, _batches(some))
        return cast(Translator, chosen.train(tokens, parent))


def _every_twentieth[Row](rows: list[Row]) -> dict[str, list[Row]]:
    return {"train": [row for place, row in enumerate(rows) if place % HELD_OUT], "validation": rows[::HELD_OUT]}


def _passages(texts: Any) -> list[Passage]:
    if not hasattr(texts, "columns"):
        present = texts.dropna() if hasattr(texts, "dropna") else texts
        return [Passage(text) for text in ([texts] if isinstance(texts, str) else present)]
    require("text" in texts.columns, "A DataFrame needs a column named text.")
    rows = texts.reindex(columns=["text", "speaker", "year"]).dropna(subset="text").astype(object)
    rows = rows.where(rows.notna(), None).to_numpy().tolist()
    return [Passage(text, str(speaker or "").strip(), _year(year)) for text, speaker, year in rows]


def _year(value: Any) -> int:
    try:
        return int(value or 0)
    except (TypeError, ValueError):
        raise UserError(f"A year is a number such as 1941, not '{value}'.") from None


def _batches(rows: Iterable[dict[str, Any]]) -> list[pa.RecordBatch]:
    return pa.Table.from_pylist([{"id": f"{place:09}", **row} for place, row in enumerate(rows)]).to_batches()


class _Settings:
    def __init__(
        self,
        device: str = "auto",
        report: Callable[[Progress], None] = lambda _: None,
        start_from: AnyModel | Path | str = "",
        **rest: Any,
    ) -> None:
        def take(config: Any) -> Any:
            return config(**{each.name: rest.pop(each.name) for each in fields(config) if each.name in rest})

        self.device, self.report, self.start_from = device, report, start_from
        self.tokenizer, self.model, self.training = map(take, (TokenizerConfig, ModelConfig, TrainingConfig))
        self.budget = take(Budget)
        require(not rest, f"There is no setting {', '.join(rest)}. transformer/config.py lists them.")
        self.pretrained = pretrained_tokenizer(self.tokenizer.pretrained) if self.tokenizer.pretrained else None

    def parent(self, languages: tuple[str, str]) -> AnyModel | None:
        """A language model has no languages."""
        if not (parent := self.start_from):
            return None
        if isinstance(parent, Path | str):
            parent = load_parent(str(parent), self.training, self.device, languages)
        theirs = parent.languages if isinstance(parent, Translator) else ("", "")
        kind = "a translator from {} to {}".format(*theirs) if any(theirs) else "a language model"
        require(theirs == tuple(languages), f"start_from is {kind}, and so cannot learn this.")
        return parent

    def train(self, tokens: Tokens, parent: AnyModel | None) -> AnyModel:
        plan = plan_training(tokens, self.model, self.training, self.budget, self.device, parent)
        model = train(tokens, plan, parent, self.report)
        if model is parent:
            warnings.warn("Training did not improve on start_from, so this is that model, unchanged.", stacklevel=3)
        return model
