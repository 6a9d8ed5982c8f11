"""Translate an argument, a pipe, or what is typed at a prompt."""

import sys
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from tasks.workspace.console import console
from tasks.workspace.folders import Workspace
from transformer.config import Decoding
from transformer.errors import UserError, require

from ..options import Device, Model
from ..prompt import prompts_typed

if TYPE_CHECKING:
    from transformer.translator import Translator

LINES_AT_ONCE = 2000


def translate(
    model: Model,
    text: str | None = None,
    /,
    *,
    decoding: Annotated[Decoding | None, Parameter(name="*")] = None,
    n_best: int = 1,
    from_: Annotated[str, Parameter(name="--from")] = "",
    to: str = "",
    encoding: str = "",
    device: Device = "auto",
) -> None:
    """Print one line of translation for each line of text.

    Args:
        text: Without it, standard input is read; a terminal opens a prompt.
        n_best: Print this many translations on each line, best first, with tabs between them.
        from_: For a pretrained model of several languages, that of the text. English is the default.
        to: For such a model, the language to translate into. T5's default is French.
        encoding: That of standard input, if it is not to be detected.
    """
    from tasks.corpus.languages import code_of

    decoding = (decoding or Decoding()).wide_enough_for(n_best)
    workspace = Workspace.current()
    translator = _load(workspace, model, (code_of(from_), code_of(to)), device)

    def show(lines: list[str]) -> None:
        for first in range(0, len(lines), LINES_AT_ONCE):
            for options in translator.alternatives(lines[first : first + LINES_AT_ONCE], n_best, decoding):
                print(*options, sep="\t")
            sys.stdout.flush()

    if text is not None:
        show(text.split("\n"))
    elif sys.stdin.isatty():
        console.print("Type a sentence to translate from {} to {}. Ctrl-D leaves.".format(*translator.languages))
        for line in prompts_typed(workspace):
            show([line])
    else:
        from tasks.corpus.readers.decoding import decode

        piped = decode("The input", sys.stdin.buffer.read(), encoding, lambda note: console.print(f"Input {note}"))
        show(piped.removesuffix("\n").split("\n") if piped else [])


def _load(workspace: Workspace, model: str, languages: tuple[str, str], device: str) -> Translator:
    from tasks.corpus.languages import base_code
    from tasks.tracking.models.loading import load_model

    loaded = load_model(workspace, model, device, languages)

    from transformer.translator import Translator

    if not isinstance(loaded, Translator):
        raise UserError(f"{model} is a language model. Use `hustings generate`.")
    for side, asked, own in zip(("from", "to"), languages, loaded.languages, strict=True):
        require(asked in ("", own.lower(), base_code(own)), f"{model} translates only {side} {own}.")
    return loaded
