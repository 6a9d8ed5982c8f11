"""See what a model learnt."""

from pathlib import Path

from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from transformer.errors import require

from ..options import Device, Model

PICTURES = (".png", ".svg", ".pdf")


def report(model: Model, /, *, out: Path = Path("report.html")) -> None:
    """Write a model's report: one HTML page on how good it is, and why it was promoted or not.

    Args:
        out: The file to write.
    """
    from tasks.report.page import report_of_model

    page = report_of_model(Workspace.current(), model)
    _prepared(out).write_text(page, encoding="utf-8")
    print(f"Wrote {out}")


def attention(model: Model, text: str, /, *, out: Path = Path("attention.html"), device: Device = "auto") -> None:
    """Draw where each head looks as a model reads a text, or translates it.

    Args:
        text: A sentence or so: up to 64 tokens, and no more than the model's context.
        out: The file to write: .html, .png, .svg or .pdf.
    """
    suffix = out.suffix.lower()
    require(suffix in (".html", *PICTURES), f"--out must end in .html, {', '.join(PICTURES)}, and {out} does not.")
    from tasks.report.plots import inline, plotting
    from tasks.report.templates import render
    from tasks.tracking.models.loading import load_model
    from transformer.drawing import draw
    from transformer.maps import attention_maps

    maps = attention_maps(load_model(Workspace.current(), model, device), text)
    if maps[0].unread:
        console.print(f"The first {maps[0].unread:,} tokens are left out: the model or the page has no room for them.")
    with plotting():
        if suffix in PICTURES:
            draw(maps).savefig(_prepared(out), dpi=120)
        else:
            page = render("attention.html", title=f"Attention of {model}", text=text, picture=inline(draw(maps)))
            _prepared(out).write_text(page, encoding="utf-8", errors="replace")
    print(f"Wrote {out}")


def _prepared(out: Path) -> Path:
    out.expanduser().parent.mkdir(parents=True, exist_ok=True)
    return out.expanduser()
