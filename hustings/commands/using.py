"""Score a model, and take it elsewhere."""

from pathlib import Path

from tasks.console import progress_bar

from .corpus import read_corpus
from .options import AsJson, Device, Model, Source, describe, print_json


def evaluate(model: Model, source: Source, /, *, device: Device = "auto", as_json: AsJson = False) -> None:
    """Score a model on all of a source."""
    from tasks.tracking.model_files import load_model
    from transformer.labels import Passage

    loaded = load_model(model, device)
    passages = [Passage(each.text, each.speaker, each.year) for each in read_corpus(source).documents]
    with progress_bar("Evaluating") as show:
        scores = loaded.score(passages, lambda done: show(done, ""))
    size = {"documents": len(scores.nats), "tokens": int(scores.tokens.sum()), "bytes": int(scores.bytes.sum())}
    if as_json:
        print_json({**scores.metrics(), **size, "caveat": loaded.caveat})
    else:
        print(f"{describe(scores.metrics())} on {size['tokens']:,} tokens. {loaded.caveat}".strip())


def export(model: Model, folder: Path, /) -> None:
    """Copy a model to a folder, which works as MODEL, and in MLflow, on any machine.

    Args:
        folder: A new or empty folder.
    """
    from tasks.tracking.model_files import export

    export(model, folder.expanduser().resolve())
    print(f"Exported {model} to {folder}")
