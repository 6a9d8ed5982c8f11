"""The trials of a sweep, and the table of what came of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from typing import Any

from transformer.errors import UserError, require
from transformer.training.plan import Plan

from ..metrics.tally import HEADLINE_METRICS, deciding_metric
from ..recipes.recipe import Recipe, full_name
from .artifacts import TRIALS
from .runs import Run

MOST_TRIALS = 500
# What the formulas would choose anew for each trial, if left open.
FIXED = {
    "model": ("width", "layers", "encoder_layers", "heads", "feed_forward", "context", "bigrams", "dropout"),
    "training": ("batch_size", "learning_rate", "weight_decay", "compile"),
}
NOT_DATA = ("model.", "training.", "budget.")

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
        keys = [metric.key for metric in HEADLINE_METRICS if f"validation_{metric.key}" in metrics]
        self.metrics = {key: metrics[f"validation_{key}"] for key in keys}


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


def fixed_settings(plan: Plan, base: Recipe, trials: Sequence[Trial], left_open: Iterable[str]) -> dict[str, Any]:
    fixed = {f"{part}.{name}": getattr(getattr(plan, part), name) for part, names in FIXED.items() for name in names}
    fixed = {name: value for name, value in fixed.items() if name not in left_open}
    # Each optimizer has a rate of its own, and so has each pretrained model and each way of tuning it.
    if plan.pretrained or any("training.optimizer" in trial.settings for trial in trials):
        del fixed["training.learning_rate"]
    if not (base.model.heads or plan.pretrained):  # as many as suit every width
        widths = [int(width) for trial in trials if (width := str(trial.settings.get("model.width"))).isdigit()]
        suiting = (
            n for n in range(plan.model.heads, 0, -1) if all(w % (2 * n) == 0 for w in [plan.model.width, *widths])
        )
        fixed["model.heads"] = next(suiting, 1)
    return fixed


def mark_winner(trials: Sequence[Trial]) -> Trial:
    scored = [trial for trial in trials if trial.metrics]
    require(scored, f"Every trial failed. The first: {trials[0].error}")
    metric = deciding_metric(scored[0].metrics)
    winner = (max if metric.higher_is_better else min)(
        scored, key=lambda trial: trial.metrics.get(metric.key, math.nan)
    )
    winner.is_winner = True
    return winner


def table_of(trials: Sequence[Trial]) -> list[list[str]]:
    metrics = [metric for metric in HEADLINE_METRICS if any(metric.key in trial.metrics for trial in trials)]
    rows = [["trial", "training loss", "validation loss", *(metric.name for metric in metrics), "seconds", ""]]
    for trial in trials:
        scores = [(trial.metrics.get(metric.key), metric.digits) for metric in metrics]
        figures = [(trial.train_loss, 3), (trial.validation_loss, 3), *scores, (trial.train_seconds, 0)]
        remark = f"failed: {trial.error}" if trial.error else "winner" if trial.is_winner else ""
        rows.append(
            [trial.name, *("" if value is None else f"{value:.{digits}f}" for value, digits in figures), remark]
        )
    return rows


def trials_beside(run: Run) -> list[Trial]:
    """All those of the sweep that this run was a trial of, if it was."""
    sweep = run.sweep
    return [Trial(**each) for each in sweep.read_json(TRIALS)] if sweep and sweep.has(TRIALS) else []
