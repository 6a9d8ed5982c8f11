"""Generate with a model, score it, and take it elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from transformer.config import Sampling

from .corpus import read_corpus
from .options import AsJson, Device, Model, Source, describe, print_json

if TYPE_CHECKING:
    from transformer.language_model import LanguageModel


def generate(
    model: Model,
    prompt: str = "",
    /,
    *,
    sampling: Annotated[Sampling | None, Parameter(name="*")] = None,
    device: Device = "auto",
) -> None:
    """Print a prompt and the model's continuation of it.

    Args:
        prompt: The text to continue. Without one, the model starts a new document.
    """
    loaded = _load(model, device)
    print(prompt, end="")
    for _, piece in loaded.stream([prompt], sampling):
        print(piece, end="", flush=True)
    print()


def evaluate(model: Model, source: Source, /, *, device: Device = "auto", as_json: AsJson = False) -> None:
    """Score a model on all of a source."""
    loaded = _load(model, device)
    scores = loaded.score([document.text for document in read_corpus(source).documents])
    size = {"documents": len(scores.nats), "tokens": int(scores.tokens.sum()), "bytes": int(scores.bytes.sum())}
    if as_json:
        print_json(scores.metrics() | size)
    else:
        print(f"{describe(scores.metrics())} on {size['tokens']:,} tokens")


def export(model: Model, folder: Path, /) -> None:
    """Copy a model to a folder, which works as MODEL, and in MLflow, on any machine.

    Args:
        folder: A new or empty folder.
    """
    from tasks.tracking.model_files import export

    export(model, folder.expanduser().resolve())
    print(f"Exported {model} to {folder}")


def _load(model: str, device: str) -> "LanguageModel":
    from tasks.tracking.model_files import model_folder, weights_in

    with model_folder(model) as folder:
        from transformer.language_model import LanguageModel

        return LanguageModel.load(weights_in(folder), device)
