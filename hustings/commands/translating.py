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
    from transformer.inference.segments import PieceTranslator

LINES_AT_ONCE = 2000


def translate(
    model: Model,
    text: str | None = None,
    /,
    *,
    decoding: Annotated[Decoding | None, Parameter(name="*")] = None,
    n_best: int = 1,
    to: str = "",
    encoding: str = "",
    device: Device = "auto",
) -> None:
    """Print one line of translation for each line of text.

    Args:
        text: Without it, standard input is read; a terminal opens a prompt.
        n_best: Print this many translations on each line, best first, with tabs between them.
        to: For hf:google-t5/t5-small, the language: fr (the default), de or ro.
        encoding: That of standard input, if it is not to be detected.
    """
    from tasks.corpus.languages import base_code, code_of

    decoding = (decoding or Decoding()).wide_enough_for(n_best)
    workspace = Workspace.current()
    translator = load_translator(workspace, model, ("en", code_of(to)), device)
    target = translator.languages[1]
    require(code_of(to) in ("", target, base_code(target)), f"{model} translates only to {target}.")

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


def load_translator(workspace: Workspace, model: str, languages: tuple[str, str], device: str) -> PieceTranslator:
    """`languages` choose T5's direction. A model of our own has just one."""
    from tasks.tracking.models.loading import is_t5, load_model

    if is_t5(model):
        from tasks.metrics.t5 import DIRECTIONS, T5

        return T5(model, languages if all(languages) else DIRECTIONS[0], device)
    loaded = load_model(workspace, model, device)

    from transformer.translator import Translator

    if not isinstance(loaded, Translator):
        raise UserError(f"{model} is a language model. Use `hustings generate`.")
    return loaded
