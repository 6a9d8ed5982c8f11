"""The trials of a sweep, and the table of what came of them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from transformer.errors import UserError, require
from transformer.training.plan import Plan

from ..recipes.recipe import Recipe, full_name

if TYPE_CHECKING:
    from .runs import Run

MOST_TRIALS = 500
# What the formulas would choose anew for each trial, if left open.
FIXED = {
    "model": ("width", "layers", "encoder_layers", "heads", "feed_forward", "context", "bigrams", "dropout"),
    "training": ("batch_size", "learning_rate", "weight_decay", "compile"),
}
NOT_DATA = ("model.", "training.", "budget.")
TITLES = {"bits_per_byte": "bits per byte", "bleu": "BLEU", "chrf": "chrF"}

Grid = Mapping[str, Sequence[Any]]


@dataclass
class Trial:
    settings: dict[str, Any]
    run_id: str = ""
    error: str = ""
    train_loss: float | None = None
    """The mean over the last tenth of the steps."""
    validation_loss: float | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    """On the whole validation split."""
    train_seconds: float | None = None
    is_winner: bool = False

    @property
    def name(self) -> str:
        return " ".join(f"{name.rpartition('.')[2]}={value}" for name, value in self.settings.items()) or "unchanged"

    def fill_in(self, run: Run) -> None:
        metrics, training, validation = run.metrics, run.history("train_loss"), run.history("validation_loss")
        # Each point is the mean of the steps since the one before.
        spans = {step: step - before for before, step in pairwise([0, *training]) if step > 0.9 * max(training)}
        self.train_loss = fmean([training[step] for step in spans], list(spans.values()))
        self.validation_loss, self.train_seconds = min(validation.values()), metrics["train_seconds"]
        self.metrics = {name: metrics[f"validation_{name}"] for name in TITLES if f"validation_{name}" in metrics}


def trials_of(grid: Grid, one_at_a_time: bool) -> list[Trial]:
    values = {full_name(name): list(options) for name, options in grid.items()}
    require(values and all(values.values()), "A sweep needs settings to vary, such as --grid width=64,128.")
    require("name" not in values, "A sweep is of one model, so it cannot vary name.")
    if one_at_a_time:
        return [Trial({}), *(Trial({name: value}) for name, options in values.items() for value in options)]
    count = math.prod(map(len, values.values()))
    require(
        count <= MOST_TRIALS, f"The grid has {count:,} trials, and the limit is {MOST_TRIALS}. Try --one-at-a-time."
    )
    return [Trial(dict(zip(values, chosen, strict=True))) for chosen in product(*values.values())]


def with_first_data(base: Recipe, trials: Sequence[Trial], folder: Path) -> Recipe:
    """The model is sized on the first trial's data, so that none is prepared that no trial uses."""
    data = {name: value for name, value in trials[0].settings.items() if not name.startswith(NOT_DATA)}
    with suppress(UserError):  # that trial will fail by itself
        return base.changed(data, folder)
    return base


def fixed_settings(plan: Plan, base: Recipe, trials: Sequence[Trial]) -> dict[str, Any]:
    fixed = {f"{part}.{name}": getattr(getattr(plan, part), name) for part, names in FIXED.items() for name in names}
    if plan.model.encoder_layers:  # a translator's context follows its tokenizer
        del fixed["model.context"]
    if any("training.optimizer" in trial.settings for trial in trials):  # each has a rate of its own
        del fixed["training.learning_rate"]
    if not base.model.heads:  # as many as suit every width
        widths = [int(width) for trial in trials if (width := str(trial.settings.get("model.width"))).isdigit()]
        suiting = (
            n for n in range(plan.model.heads, 0, -1) if all(w % (2 * n) == 0 for w in [plan.model.width, *widths])
        )
        fixed["model.heads"] = next(suiting, 1)
    return fixed


def mark_winner(trials: Sequence[Trial], metric: str) -> Trial:
    scored = [trial for trial in trials if metric in trial.metrics]
    require(scored, f"Every trial failed. The first: {trials[0].error}")
    winner = (min if metric == "bits_per_byte" else max)(scored, key=lambda trial: trial.metrics[metric])
    winner.is_winner = True
    return winner


def table_of(trials: Sequence[Trial]) -> list[list[str]]:
    metrics = list(dict.fromkeys(name for trial in trials for name in trial.metrics))
    rows = [["trial", "training loss", "validation loss", *map(TITLES.__getitem__, metrics), "seconds", ""]]
    for trial in trials:
        scores = [(trial.metrics.get(name), ".4f" if name == "bits_per_byte" else ".2f") for name in metrics]
        figures = [(trial.train_loss, ".3f"), (trial.validation_loss, ".3f"), *scores, (trial.train_seconds, ".0f")]
        remark = f"failed: {trial.error}" if trial.error else "winner" * trial.is_winner
        rows.append([trial.name, *("" if value is None else format(value, style) for value, style in figures), remark])
    return rows
