"""Ask the person at the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tasks.workspace.console import console
from tasks.workspace.folders import Workspace

HISTORY_LINES = 1000


def prompts_typed(workspace: Workspace) -> Iterator[str]:
    """Each line typed, until Ctrl-D or Ctrl-C."""
    with _history(workspace), suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ")
    print()


def choose(what: str, options: list[str]) -> str:
    answers = {str(number): option for number, option in enumerate(options, start=1)}
    for number, option in answers.items():
        console.print(f"{number:>3}  {option}")
    answers |= {option: option for option in options} | {"": options[0]}
    try:
        while (answer := input(f"Which {what}? [1] ").strip()) not in answers:
            console.print("Type a number or a name from the list.")
    except EOFError:
        raise KeyboardInterrupt from None
    return answers[answer]


@contextmanager
def _history(workspace: Workspace) -> Iterator[None]:
    """The arrow keys recall earlier lines, from earlier days too."""
    try:
        import readline
    except ImportError:  # Windows, whose console recalls lines by itself
        yield
        return

    file = workspace.services / "history"
    readline.clear_history()
    readline.set_history_length(HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(file)
    try:
        yield
    finally:
        with suppress(OSError):  # a folder that cannot be written is no reason to fail
            workspace.make_services_folder()
            readline.write_history_file(file)
