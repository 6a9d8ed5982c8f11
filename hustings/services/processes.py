"""Background processes that outlive the command that started them."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from tasks.workspace.folders import Workspace
from transformer.errors import UserError, require

LOOPBACK = "127.0.0.1"
MARKER = "HUSTINGS_SERVICE"
START_SECONDS, STOP_SECONDS = 180, 10


@dataclass(frozen=True)
class Service:
    """Known by a marker in its environment, which its children inherit.

    A file of process ids would miss orphans, and could name a stranger after a reboot.
    """

    name: str
    workspace: Workspace
    arguments: Sequence[str] = ()
    """To start it with, after `python -m`."""
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def log(self) -> Path:
        return self.workspace.services / f"{self.name.split()[0]}.log"

    @property
    def _marker(self) -> str:
        return f"{self.name} {self.workspace.home}"

    def processes(self) -> list[psutil.Process]:
        every = psutil.process_iter(["environ", "cmdline"])
        return [each for each in every if (each.info["environ"] or {}).get(MARKER) == self._marker]

    def setting(self, name: str) -> str | None:
        """A variable that the service was started with, or None if it is not running."""
        return next((each.info["environ"].get(name) for each in self.processes()), None)

    def is_running(self) -> bool:
        """Its own process, and not just a child that outlived it."""
        return any((each.info["cmdline"] or [])[2:] == list(self.arguments) for each in self.processes())

    def revive(self) -> bool:
        """Start it unless it is running. Returns whether it did."""
        if self.is_running():
            return False
        self.stop()  # what is left of it would hold its port, or its cores
        self.start()
        return True

    def start(self, stdin: int = subprocess.DEVNULL) -> None:
        with self.log.open("ab") as log:
            subprocess.Popen(
                [sys.executable, "-m", *self.arguments],
                cwd=self.workspace.services,  # in the user's folder, a stray tasks.py would hide ours
                env={**os.environ, **self.environment, MARKER: self._marker},
                stdin=stdin,
                stdout=log,
                stderr=log,
                # Apart from this terminal and its Ctrl-C: the first on POSIX, the second on Windows.
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )

    def wait_until_it_answers(self, port: int, path: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not answers(port, path):
            alive = self.processes() and time.monotonic() < deadline
            require(alive, f"The {self.name} service did not start. See {self.log}.")
            time.sleep(0.2)

    def stop(self) -> bool:
        """Returns whether anything was running."""
        was_running = bool(self.processes())
        end(self.processes)
        return was_running


def end(find: Callable[[], list[psutil.Process]]) -> None:
    """Ask, then insist."""
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        for process in find():
            with suppress(psutil.NoSuchProcess):
                signal(process)
        deadline = time.monotonic() + STOP_SECONDS
        while any(map(_is_alive, find())) and time.monotonic() < deadline:
            time.sleep(0.1)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def free_port(named: int | None = None, usual: int = 0) -> int:
    """The named port, which must be free; else the usual one if it is, or any."""
    for port in [named] if named else [usual, 0]:
        with suppress(OSError, OverflowError), socket.create_server((LOOPBACK, port)) as listener:
            return listener.getsockname()[1]
    raise UserError(f"Port {named} is in use. Name another: see `hustings up --help`.")


def answers(port: int, path: str) -> bool:
    connection = HTTPConnection(LOOPBACK, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except OSError, HTTPException:
        return False
    finally:
        connection.close()
