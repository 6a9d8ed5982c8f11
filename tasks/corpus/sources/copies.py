"""Keep a copy of a source in data/raw, under the hash of its content."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformer.errors import require

from ...workspace.console import console, progress_bar
from ...workspace.folders import Workspace
from ...workspace.outputs import digest, digest_files, publish, remove, scratch_folder
from .addresses import file_name, is_path, is_url, relative, require_present
from .archives import visible_files
from .packaged import PACKAGED
from .web import fetch


def snapshot(source: str, workspace: Workspace) -> Path:
    """The copy: data/raw/HASH/NAME. Nothing there is ever changed, so a good copy is never lost."""
    require_present(source)
    if is_url(source):
        return _download(source, workspace.raw)
    with progress_bar("Copying the source", transient=True):
        copy = _copy(Path(source), workspace) if is_path(source) else _export(source, workspace.raw)
    _record(relative(source, workspace.home), copy, workspace.raw, {})
    return copy


def readable(source: str, workspace: Workspace) -> Path:
    """A path to read the source from, without copying what is already on this machine."""
    require_present(source)
    return Path(source) if is_path(source) else snapshot(source, workspace)


def latest_copies(raw: Path) -> list[Path]:
    """The latest copy of each source."""
    return [raw / latest["copy"] for record in raw.glob("latest/*.json") if (latest := _read_record(record))]


def _download(url: str, raw: Path) -> Path:
    latest = _read_record(_record_file(url, raw))
    conditions = latest["conditions"] if latest and _is_usable((raw / latest["copy"]).parent) else {}

    with scratch_folder(raw) as folder:
        next_conditions = fetch(url, folder / file_name(url), conditions)
        if next_conditions is None:
            return raw / latest["copy"]
        copy = _keep(folder, raw)
    _record(url, copy, raw, next_conditions)
    return copy


def _record(source: str, copy: Path, raw: Path, conditions: dict[str, str]) -> None:
    """Note the source's latest copy, for the next request and for `prune`."""
    record = _record_file(source, raw)
    with scratch_folder(record.parent) as folder:
        latest = {"format": 1, "copy": copy.relative_to(raw).as_posix(), "conditions": conditions}
        (folder / record.name).write_text(json.dumps(latest), encoding="utf-8")
        (folder / record.name).replace(record)


def _read_record(record: Path) -> dict[str, Any]:
    """Without a record, or with a damaged one, the source is just downloaded again."""
    try:
        return json.loads(record.read_bytes())
    except FileNotFoundError, ValueError:
        return {}


def _record_file(source: str, raw: Path) -> Path:
    return raw / "latest" / f"{digest(source)}.json"


def _copy(source: Path, workspace: Workspace) -> Path:
    require(
        not workspace.raw.is_relative_to(source),
        f"{source} holds the workspace's own data. Put the corpus in a folder by itself, and name that.",
    )
    files = visible_files(source) if source.is_dir() else [source]
    require(files, f"{source} is empty. Check --source.")
    copy = workspace.raw / digest_files(source.parent, files) / source.name
    if _is_usable(copy.parent):
        return copy
    with scratch_folder(workspace.raw) as folder:
        for file in files:
            target = folder / file.relative_to(source.parent)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        return _keep(folder, workspace.raw)


def _export(source: str, raw: Path) -> Path:
    name, make = PACKAGED[source]
    with scratch_folder(raw) as folder:
        (folder / name).write_bytes(make().encode())
        return _keep(folder, raw)


def _keep(folder: Path, raw: Path) -> Path:
    """Publish a scratch folder that holds one file or folder, under the hash of what was really written."""
    (entry,) = folder.iterdir()
    target = raw / _hash_of(folder)
    if not _is_usable(target):
        publish(folder, target)
    return target / entry.name


def _is_usable(folder: Path) -> bool:
    """Whether a copy is there and whole. One that is damaged is removed, so that it can be made again."""
    if folder.exists() and _hash_of(folder) != folder.name:
        console.print(f"The copy of the source in {folder} is damaged. Copying it again.")
        remove(folder)
    return folder.exists()


def _hash_of(folder: Path) -> str:
    return digest_files(folder, (path for path in folder.rglob("*") if path.is_file()))
