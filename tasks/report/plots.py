"""The report's plots. Their labels stay text in the SVG, so the browser's fonts show any script."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..metrics.tally import deciding_metric
from ..tracking.trials import Trial
from .findings import Breakdown

BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#8a9099"
WIDTH_INCHES, CURVE_POINTS, LABEL_CHARACTERS = 8.0, 200, 40
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a speaker's name may hold a dollar sign
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "grid.color": "#e6e8eb",
}


@contextmanager
def plotting() -> Iterator[None]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser has those that matplotlib lacks
        yield


def verdict(interval: Sequence[float], higher_is_better: bool) -> Markup:
    difference, low, high = interval
    axes, extent = _axes(1.2), 1.25 * max(abs(low), abs(high), abs(difference)) or 1
    axes.axvline(0, color=GREY)
    axes.plot([low, high], [0, 0], color=BLUE, linewidth=3)
    axes.plot(difference, 0, "o", color=BLUE, markersize=9)
    left, right = ("its rival", "this model") if higher_is_better else ("this model", "its rival")
    axes.set(xlim=(-extent, extent), yticks=[], xlabel=f"←  {left} is better      |      {right} is better  →")
    axes.spines["left"].set_visible(False)
    return _svg(axes)


def curves(training: Mapping[int, float], validation: Mapping[int, float]) -> Markup:
    axes, points = _axes(3.0), np.array(list(training.items()))
    smoothed = np.array([some.mean(axis=0) for some in np.array_split(points, min(len(points), CURVE_POINTS))])
    axes.plot(*smoothed.T, color=BLUE, linewidth=1.2, label="training")
    axes.plot(list(validation), list(validation.values()), "o-", color=ORANGE, label="validation")
    # The first steps' loss is so high that it would flatten the rest.
    later = [*smoothed[len(smoothed) // 20 :, 1], *validation.values()]
    margin = 0.1 * np.ptp(later) or 0.1
    axes.set(
        xlabel="step", ylabel="loss, nats a token", xlim=(0, None), ylim=(min(later) - margin, max(later) + margin)
    )
    axes.grid(axis="y")
    axes.legend()
    return _svg(axes)


def breakdown(found: Breakdown) -> Markup:
    axes, places = _axes(0.8 + 0.23 * len(found.groups)), range(len(found.groups))
    for (system, scores), colour in zip(found.scores.items(), (BLUE, ORANGE), strict=False):
        axes.plot(scores, places, "o-" if found.is_ordered else "o", color=colour, label=system)
    axes.set_yticks(places, [_short(group) for group in found.groups])
    axes.set(xlabel=found.metric, ylim=(len(places) - 0.5, -0.5))
    axes.grid(axis="y")
    if len(found.scores) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _svg(axes)


def setting(name: str, trials: Sequence[Trial], unchanged: str) -> Markup:
    """Each trial that has a score, at its value of one setting."""
    metric = deciding_metric(trials[0].metrics)
    values = [str(trial.settings.get(name, unchanged)) for trial in trials]
    axes, ticks = _axes(2.5, WIDTH_INCHES / 2), _in_order(values)
    for trial, value in zip(trials, values, strict=True):
        style = {"marker": "*", "color": ORANGE, "s": 190} if trial.is_winner else {"color": BLUE}
        axes.scatter(ticks.index(value), trial.metrics[metric.key], zorder=2 + trial.is_winner, **style)
    axes.set_xticks(range(len(ticks)), [_short(tick) for tick in ticks])
    axes.set(xlabel=name.rpartition(".")[2], ylabel=f"validation {metric.name}")
    axes.margins(0.2)
    axes.grid(axis="y")
    return _svg(axes)


def _in_order(values: list[str]) -> list[str]:
    try:
        return sorted(set(values), key=float)
    except ValueError:
        return list(dict.fromkeys(values))


def _short(label: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(label.split())))
    return printable if len(printable) <= LABEL_CHARACTERS else f"{printable[: LABEL_CHARACTERS - 7]}…{printable[-6:]}"


def _axes(height: float, width: float = WIDTH_INCHES) -> Axes:
    return Figure(figsize=(width, height), layout="tight").add_subplot()


def _svg(axes: Axes) -> Markup:
    return inline(axes.figure.figure)


def inline(figure: Figure) -> Markup:
    """matplotlib escapes the text in it."""
    file = io.StringIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Markup(file.getvalue()[file.getvalue().index("<svg") :])
