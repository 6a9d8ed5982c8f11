"""Progress goes to standard error, which leaves standard output to the results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from .periodic import every

FIRST_LINE_SECONDS, LINE_SECONDS = 4, 15

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

ShowProgress = Callable[[float | None, str], None]
"""Takes the share that is done, if it is known, and a line of detail."""


@contextmanager
def progress_bar(title: str, transient: bool = False) -> Iterator[ShowProgress]:
    """A bar at a terminal. In a log or a pipe, a line now and then, and one at the end.

    A `transient` one is for work that is often short. It leaves no bar behind, and no last line.
    """
    columns = TextColumn(title), BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}")
    latest = title

    def print_line() -> None:
        if latest and not console.is_interactive:
            console.print(latest)

    # The lines go on while the work is silent, as it is during compilation.
    with (
        Progress(
            *columns,
            console=console,
            disable=not console.is_interactive,
            refresh_per_second=2,
            transient=transient,
            redirect_stdout=not transient,
        ) as bar,
        every(LINE_SECONDS, print_line, first=FIRST_LINE_SECONDS),
    ):
        task = bar.add_task("", total=None)

        def show(done: float | None, detail: str) -> None:
            nonlocal latest
            bar.update(task, total=None if done is None else 1, completed=done, description=detail)
            latest = f"{title} {done:4.0%} {detail}" if done else f"{title} {detail}"
            if done == 1 and not transient:
                print_line()
                latest = ""  # the block may go on after the work, and the last line need not come twice

        yield show
