"""The fingerprints of what was forgotten. They are kept in MLflow, where every worker finds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self
from zipfile import BadZipFile

import numpy as np

from transformer.errors import DamagedError

from ..corpus.fingerprints import Hashes
from ..corpus.selection import Fingerprints
from ..tracking.runs import Run
from ..tracking.store import has_experiment
from ..tracking.tags import RunState
from ..workspace.folders import Workspace
from ..workspace.outputs import digest

EXPERIMENT = "~forgotten"  # no model can have this name
FILE = "fingerprints.npz"


@dataclass(frozen=True)
class Forgotten:
    """It holds for every model, or another model's run would bring the text back."""

    runs: tuple[Run, ...] = ()
    """One for each time that something was forgotten."""

    @classmethod
    def load(cls, workspace: Workspace) -> Self:
        if not has_experiment(workspace, EXPERIMENT):
            return cls()
        return cls(tuple(Run.tagged(workspace, EXPERIMENT, RunState.tags_for(has_fingerprints=True))))

    @property
    def key(self) -> str:
        return digest(sorted(run.id for run in self.runs)) if self.runs else ""

    def fingerprints(self, unit: str) -> Fingerprints:
        """Those of documents, or those of pairs."""
        return Fingerprints([each for run in self.runs for each in _read(run, unit)])


def remember(workspace: Workspace, unit: str, fingerprints: Sequence[Hashes]) -> None:
    run = Run.start(workspace, EXPERIMENT, {})
    with TemporaryDirectory() as folder:
        ends = np.cumsum([len(each) for each in fingerprints])
        np.savez(Path(folder, FILE), unit=unit, hashes=np.concatenate(fingerprints), ends=ends)
        run.log_file(Path(folder, FILE))
    run.update(has_fingerprints=True)
    run.finish()


def _read(run: Run, unit: str) -> list[Hashes]:
    """To go on without them would bring the text back, so damage stops the run."""
    try:
        with run.fetched(FILE) as file, np.load(file) as arrays:
            return np.split(arrays["hashes"], arrays["ends"][:-1]) if arrays["unit"] == unit else []
    except DamagedError, BadZipFile, EOFError, ValueError:
        raise DamagedError(
            f"The fingerprints of forgotten text in the MLflow run {run.id} are damaged.",
            "Restore them from a backup. Or delete that run, and run `hustings forget` again.",
        ) from None
