"""The `hustings` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable

from cyclopts import App, CycloptsError, Group, Parameter

from tasks.workspace.console import console
from transformer.errors import UserError

from .commands import (
    comparing,
    corpus,
    deleting,
    explaining,
    generating,
    registry,
    scheduling,
    services,
    status,
    training,
    translating,
    using,
)

app = App(
    name="hustings",
    help="Turn a corpus into a registered Transformer, and keep it current.",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
)


def add_group(title: str, *commands: Callable[..., None]) -> None:
    group = Group.create_ordered(title)
    for place, command in enumerate(commands):
        app.command(command, group=group, sort_key=place)


add_group("Training", training.ingest_train, training.sweep, training.recipes, corpus.convert)
add_group("Using a model", generating.generate, translating.translate, using.evaluate, using.export)
add_group("Seeing what it learnt", explaining.report, explaining.attention, comparing.compare)
add_group("The registry", registry.models, registry.promote, registry.rollback, deleting.forget)
add_group("Services", services.up, services.down, services.worker, scheduling.schedule, status.status, deleting.prune)


def skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which would print each of its objects as a leak
        gc.freeze()


def main() -> None:
    # Libraries make millions of lasting objects as they load. Searching them for garbage is a third of a short command.
    gc.set_threshold(100_000)
    atexit.register(skip_last_collection)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the platform's own encoding may lack a sample's characters
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    try:
        app(print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, CycloptsError, OSError) as error:
        console.print(f"Error: {error}")
        sys.exit(1)
