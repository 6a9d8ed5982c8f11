"""Send things to a server from another thread, so that one that is slow or restarting never stops training."""

import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from typing import Self

SECONDS = 2.0  # between rounds; a call to MLflow costs as much as a small training step


class Outbox:
    """Each parcel has a subject, and replaces any unsent one with the same. One that fails is tried again."""

    def __init__(self) -> None:
        self._closing, self._abandoned = threading.Event(), threading.Event()
        self._parcels: dict[str, Callable[[], object]] = {}
        self._lock = threading.Lock()
        # Prefect keeps its settings in a context variable.
        self._thread = threading.Thread(target=copy_context().run, args=[self._run], daemon=True)
        self._last_error: Exception | None = None

    def put(self, subject: str, send: Callable[[], object]) -> None:
        with self._lock:
            self._parcels[subject] = send

    def finish_with(self, send: Callable[[], object], patience: float) -> None:
        """Send this and all else, or raise what stood in the way for `patience` seconds."""
        self.put("last", send)
        self._closing.set()
        deadline = time.monotonic() + patience
        # Waiting does not mend a full disk, or any other fault of this machine.
        while self._thread.is_alive() and time.monotonic() < deadline and not getattr(self._last_error, "errno", None):
            self._thread.join(0.2)
        if self._parcels:
            raise self._last_error or TimeoutError("The server did not answer.")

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
        while self._parcels and not self._abandoned.wait(SECONDS):
            self._send()

    def _send(self) -> None:
        for subject, send in self._parcels.copy().items():
            try:
                send()
            except Exception as error:  # clients raise many kinds, and none may end the thread
                self._last_error = error
                continue
            with self._lock:
                if self._parcels[subject] is send:
                    del self._parcels[subject]
