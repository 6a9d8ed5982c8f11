"""Progress goes to standard error, which leaves standard output to the results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

LINE_SECONDS = 15

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

ShowProgress = Callable[[float | None, str], None]
"""Takes the share that is done, if it is known, and a line of detail."""


@contextmanager
def progress_bar(title: str) -> Iterator[ShowProgress]:
    """A bar at a terminal. In a log or a pipe, a line now and then, and one at the end."""
    columns = TextColumn(title), BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}")
    printed = time.monotonic()

    with Progress(*columns, console=console, disable=not console.is_interactive, refresh_per_second=2) as bar:
        task = bar.add_task("", total=None)

        def show(done: float | None, detail: str) -> None:
            nonlocal printed
            bar.update(task, total=None if done is None else 1, completed=done, description=detail)
            if not console.is_interactive and (done == 1 or time.monotonic() - printed > LINE_SECONDS):
                printed = time.monotonic()
                console.print(title, *[f"{done:4.0%}"] if done else [], detail)

        yield show
