"""Find the corpus of an earlier run."""

from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

from transformer.errors import DamagedError

from ...corpus.contents import Contents
from ...corpus.text_folder import TextFolder
from ..artifacts import fetched
from ..runs import Run
from .exposure import Exposure


def text_of(run: Run) -> TextFolder | None:
    """None if it was pruned or forgotten, or is on another machine."""
    lineage = run.lineage
    text = TextFolder(run.workspace.text / lineage.text_folder)
    return text if lineage.text_folder and text.has(lineage.data_hash) else None


def log_contents(run: Run, text: TextFolder) -> None:
    with TemporaryDirectory() as folder:
        text.contents.save(Path(folder, Contents.FILE))
        run.log_file(Path(folder, Contents.FILE))


def contents_of(run: Run, text: TextFolder | None) -> Contents | None:
    """From the run's text folder if it is at hand, and otherwise from its artifacts."""
    if text:
        return text.contents
    try:
        with run.fetched(Contents.FILE) as file:
            return Contents.load(file)
    except DamagedError, BadZipFile, EOFError, ValueError:
        return None


def exposure_of(run: Run) -> Exposure:
    with fetched(run.workspace, f"{run.weights_uri}/{Exposure.FILE}") as file:
        return Exposure.load(file.parent)
