"""Pictures of attention. Only this file needs matplotlib."""

from collections.abc import Sequence
from importlib.metadata import files
from unicodedata import east_asian_width

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from .maps import AttentionMap

CELL_INCHES, LETTER_INCHES, PAGE_INCHES = 0.22, 0.075, 14
VISIBLE = dict.fromkeys(range(32), "�") | {ord("\n"): "↵", ord("\t"): "⇥"}


def draw(maps: Sequence[AttentionMap]) -> Figure:
    """A panel for each head. Each row shows where one token looks."""
    rows = [(each, heads) for each in maps for heads in _heads_in_rows(each)]
    heights = [CELL_INCHES * len(each.queries) + _label_inches(each.keys) + 0.4 for each, _ in rows]
    margin = max(_label_inches(each.queries) for each in maps)
    width = margin + max(len(heads) * _panel_inches(each) for each, heads in rows) + 0.3
    # Tokens are text, even if they hold a dollar sign.
    with matplotlib.rc_context({"font.family": ["DejaVu Sans", _japanese_font()], "text.parse_math": False}):
        figure, top = Figure(figsize=(width, sum(heights) + 0.4)), sum(heights)
        for (each, heads), height in zip(rows, heights, strict=True):
            for column, head in enumerate(heads):
                wide, high = CELL_INCHES * len(each.keys), CELL_INCHES * len(each.queries)
                box = (margin + column * _panel_inches(each), top - high, wide, high)
                axes = figure.add_axes(tuple(box / figure.get_size_inches()[[0, 1, 0, 1]]))
                axes.imshow(each.weights[head], cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
                axes.set_title(f"{each.title}, head {head + 1}", fontsize=9, loc="left")
                axes.set_xticks(range(len(each.keys)), _shown(each.keys), rotation=90 * _are_words(each.keys))
                axes.set_yticks(*([], []) if column else (range(len(each.queries)), _shown(each.queries)))
                axes.tick_params(length=0, labelsize=9)
            top -= height
    return figure


def _panel_inches(each: AttentionMap) -> float:
    return max(2.4, CELL_INCHES * len(each.keys) + 0.3)


def _label_inches(pieces: list[str]) -> float:
    letters = max(sum(1 + (east_asian_width(each) in "WF") for each in piece) for piece in _shown(pieces))
    return 0.15 + LETTER_INCHES * letters


def _heads_in_rows(each: AttentionMap) -> list[range]:
    heads, abreast = range(len(each.weights)), max(1, int(PAGE_INCHES // _panel_inches(each)))
    return [heads[first : first + abreast] for first in heads[::abreast]]


def _shown(pieces: list[str]) -> list[str]:
    return [piece.strip(" ").translate(VISIBLE) or "␣" for piece in pieces]


def _are_words(pieces: list[str]) -> bool:
    return any(len(piece.strip()) > 1 for piece in pieces)


def _japanese_font() -> str:
    """matplotlib's own fonts have no Japanese. Importing this package would change every other plot's font."""
    fontManager.addfont(next(str(each.locate()) for each in files("matplotlib-fontja") or [] if each.suffix == ".ttf"))
    return fontManager.ttflist[-1].name
