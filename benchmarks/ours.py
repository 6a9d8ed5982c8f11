"""Train with Hustings' defaults, and score on the test split. Only `transformer` is needed."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import sacrebleu
import torch._dynamo  # noqa: F401  (an optimizer would import it, and imports are left out of the time)

from transformer.config import Budget, ModelConfig, TrainingConfig
from transformer.models import AnyModel
from transformer.tokens.steering import Passage
from transformer.training.datasets import dataset_of, open_tokens
from transformer.training.loop import Progress
from transformer.training.sizing import plan_training
from transformer.training.train import train
from transformer.translator import Translator

with suppress(ImportError):  # as pyarrow would
    import pandas  # noqa: F401


def rows(folder: Path, split: str) -> list[dict]:
    return json.loads((folder / f"{split}.json").read_text(encoding="utf-8"))


def bleu(folder: Path, translations: list[str]) -> float:
    return sacrebleu.corpus_bleu(translations, [[row["target"] for row in rows(folder, "test")]]).score


def train_and_score(
    folder: Path, seconds: float, seed: int = 0, device: str = "cpu", keep: Path | None = None, **shape: int
) -> dict[str, float]:
    tokens, reports = open_tokens(folder), list[Progress]()
    asked = replace(ModelConfig(**json.loads((folder / "model.json").read_bytes())), **shape)
    began = time.monotonic()
    plan = plan_training(tokens, asked, TrainingConfig(seed=seed), Budget(minutes=seconds / 60), device)
    model = train(tokens, plan, report=reports.append, started=began)
    took = time.monotonic() - began

    if keep:
        model.save(keep)
    dataset = dataset_of(tokens)
    read = reports[-1].step * plan.training.batch_size * dataset.example_tokens(plan.model)
    operations = 6 * dataset.weights(plan.model, bool(plan.training.shortlist)) * read
    return {"seconds": took, "operations": operations, **_scores(model, folder)}


def _scores(model: AnyModel, folder: Path) -> dict[str, float]:
    test = rows(folder, "test")
    if isinstance(model, Translator):
        return {"bleu": bleu(folder, model.translate([row["source"] for row in test]))}
    return model.score([Passage(row["text"], row["speaker"], row["year"]) for row in test]).metrics()
