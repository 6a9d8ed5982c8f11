"""A stage's output is named by what made it, and appears whole or not at all."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from transformer.errors import DamagedError
from transformer.formats import checksums

from .console import console, progress_bar

OUR_FOLDER = re.compile(r"[0-9a-f]{24}|\.partial-\w+")


def digest(*parts: object) -> str:
    """A short name for values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def digest_files(folder: Path, files: Iterable[Path]) -> str:
    """A short name for files' contents and their places in `folder`."""
    return digest({path.relative_to(folder).as_posix(): checksums.sha256(path) for path in files})


def digest_tokenizer(folder: Path) -> str:
    """A short name for the tokenizer in a token folder or a model's folder."""
    return digest_files(folder, filter(Path.exists, [folder / "tokenizer.json", folder / "vocabularies.json"]))


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder to fill and then `publish`. If it is not published, it is removed."""
    folder = parent / f".partial-{uuid.uuid4().hex}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def publish(folder: Path, target: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on empty files
    try:
        folder.rename(target)
    except OSError:
        if not target.is_dir():  # otherwise another run has just made the same output
            raise


def remove(folder: Path) -> None:
    """It loses its name first, so that a stop half way leaves nothing to be taken for whole."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(folder.with_name(f".partial-{uuid.uuid4().hex}")))


def is_usable(folder: Path, needed: Iterable[str] = ()) -> bool:
    """Whether an output is there and whole. One that is damaged is removed, so that it can be made again."""
    if not folder.exists():
        return False
    try:
        with progress_bar("Verifying", transient=True):
            checksums.verify(folder, needed)
    except DamagedError as error:
        console.print(f"{error.problem} Making its folder again.")
        remove(folder)
        return False
    return True


def make_once(target: Path, fill: Callable[[Path], None], needed: Iterable[str] = ()) -> None:
    """Make the folder `target` with `fill`, unless it is there and whole, with the `needed` files."""
    if not is_usable(target, needed):
        with scratch_folder(target.parent) as folder:
            fill(folder)
            with progress_bar("Saving", transient=True):
                checksums.record_all(folder)
                publish(folder, target)
