"""Progress goes to standard error, which leaves standard output to the results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

ShowProgress = Callable[[float | None, str], None]
"""Takes the share that is done, if it is known, and a line of detail."""


@contextmanager
def progress_bar(title: str) -> Iterator[ShowProgress]:
    """A bar at a terminal. In a log or a pipe, a line for each tenth."""
    columns = TextColumn(title), BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}")
    tenths_shown = 0

    with Progress(*columns, console=console, disable=not console.is_interactive, refresh_per_second=2) as bar:
        task = bar.add_task("", total=None)

        def show(done: float | None, detail: str) -> None:
            nonlocal tenths_shown
            bar.update(task, total=None if done is None else 1, completed=done, description=detail)
            if not console.is_interactive and done and int(done * 10) > tenths_shown:
                tenths_shown = int(done * 10)
                console.print(f"{title} {done:4.0%}  {detail}")

        yield show
