"""Do something again and again, on another thread, for as long as a block runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context


@contextmanager
def every(seconds: float, action: Callable[[], object], first: float | None = None) -> Iterator[None]:
    """An action that fails, as one does while a server restarts, is tried again the next time."""
    ended = threading.Event()

    def repeat() -> None:
        wait = first or seconds
        while not ended.wait(wait):
            wait = seconds
            with suppress(Exception):
                action()

    # Prefect keeps its settings in a context variable.
    threading.Thread(target=repeat, context=copy_context(), daemon=True).start()
    try:
        yield
    finally:
        ended.set()
