"""A stage's output is named by what made it, and appears whole or not at all."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def digest(*parts: object) -> str:
    """A short name for values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def digest_files(folder: Path, files: Iterable[Path]) -> str:
    """A short name for files' contents and their places in `folder`."""
    contents = {}
    for path in files:
        with path.open("rb") as file:
            contents[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(contents)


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


def make_once(target: Path, fill: Callable[[Path], None]) -> None:
    """Make the folder `target` with `fill`, unless it is there already."""
    if not target.exists():
        with scratch_folder(target.parent) as folder:
            fill(folder)
            publish(folder, target)
