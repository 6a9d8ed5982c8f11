"""Show what the pipeline reads from a source."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tasks.console import console
from tasks.workspace import Workspace

from .options import Settings, Source, overrides, print_json

if TYPE_CHECKING:
    from tasks.corpus.conversion import Corpus


def convert(source: Source, /, *, text: bool = False, settings: Settings = ()) -> None:
    """Print a source's clean documents, one JSON object a line. What was dropped goes to standard error.

    Args:
        text: Print the plain text instead.
    """
    from tasks.corpus.conversion import MARKUP

    corpus = read_corpus(source, settings)
    for drop in corpus.dropped:
        if drop.reason != MARKUP:  # nearly every document has some; the summary gives the total
            console.print(f"Dropped {drop}")
    console.print(corpus.summary())

    if text:
        sys.stdout.writelines(corpus.as_text())
        return
    for document in corpus.documents:
        metadata = {"speaker": document.speaker, "date": document.date, "title": document.title}
        print_json({**metadata, "split": "+".join(document.parts), "text": document.text})


def read_corpus(source: str, settings: tuple[str, ...] = ()) -> "Corpus":
    from tasks.corpus.conversion import build_corpus
    from tasks.corpus.sources import readable
    from tasks.recipe import load_recipe

    recipe = load_recipe("speeches", Path.cwd(), overrides(settings), source=source)
    return build_corpus([readable(each, Workspace.current()) for each in recipe.source], recipe.split)
