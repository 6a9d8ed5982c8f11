"""Send things to a server from another thread, so that one that is slow or restarting never stops training."""

import errno
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from typing import Self

SECONDS = 2.0  # between rounds; a call to MLflow costs as much as a small training step
LASTING_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES}  # waiting mends none of these


class Uploader:
    """Each upload has a subject, and replaces any pending one with the same. One that fails is tried again."""

    def __init__(self) -> None:
        self._closing, self._abandoned = threading.Event(), threading.Event()
        self._pending: dict[str, Callable[[], object]] = {}
        self._lock = threading.Lock()
        # Prefect keeps its settings in a context variable.
        self._thread = threading.Thread(target=self._run, context=copy_context(), daemon=True)
        self._errors: dict[str, Exception] = {}  # of each subject whose latest try failed

    def put(self, subject: str, send: Callable[[], object]) -> None:
        with self._lock:
            self._pending[subject] = send

    def withdraw(self, subject: str) -> None:
        with self._lock:
            self._pending.pop(subject, None)

    def flush(self, patience: float) -> None:
        """Send all that is pending, or raise what stood in the way for `patience` seconds."""
        self._errors.clear()  # everything gets another try
        self._closing.set()
        deadline = time.monotonic() + patience
        while self._thread.is_alive() and time.monotonic() < deadline:
            for error in self._current_errors():
                if getattr(error, "errno", None) in LASTING_FAULTS:
                    raise error
            self._thread.join(0.2)
        if self._pending:
            raise next(iter(self._current_errors()), TimeoutError("The server did not answer."))

    def _current_errors(self) -> list[Exception]:
        return [error for subject, error in self._errors.copy().items() if subject in self._pending]

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        try:
            self._thread.join(SECONDS)
        finally:
            self._abandoned.set()

    def _run(self) -> None:
        while not self._closing.wait(SECONDS):
            self._send()
        self._send()
        while self._pending and not self._abandoned.wait(SECONDS):
            self._send()

    def _send(self) -> None:
        for subject, send in self._pending.copy().items():
            try:
                send()
            except Exception as error:  # clients raise many kinds, and none may end the thread
                self._errors[subject] = error
                continue
            self._errors.pop(subject, None)
            with self._lock:
                if self._pending.get(subject) is send:
                    del self._pending[subject]
