"""Read records from a file, a tar archive or a folder. Nothing is ever unpacked to disk."""

import gzip
import json
import re
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from bs4 import UnicodeDammit

from transformer.errors import UserError, require

JSON_SUFFIXES = (".json", ".jsonl")
TEXT_SUFFIXES = (".txt", ".md")
READABLE = "Hustings reads JSON, JSON Lines and plain text, alone, in a folder or in a tar archive"

FIELD_NAMES = {
    "text": ("transcript", "text", "transcript_html"),
    "speaker": ("president", "speaker"),
    "date": ("date",),
    "title": ("title",),
}
LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can spell these, but UTF-8 cannot
WHITESPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Record:
    origin: str
    """The file, and the place in it: for messages only."""
    text: str
    speaker: str = ""
    date: str = ""
    title: str = ""
    is_plain_text: bool = False


@dataclass(frozen=True)
class Skipped:
    """A file that holds no part of the corpus."""

    origin: str


def read(source: Path) -> Iterator[Record | Skipped]:
    try:
        if source.is_dir():
            paths = visible_files(source)
            yield from _read_all({path.relative_to(source).as_posix(): path.read_bytes() for path in paths})
        elif members := _tar_members(source):
            yield from _read_all(members)
        else:
            yield from _read_file(source.name, source.read_bytes())
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{source.name} is cut short or damaged ({error}). Fetch or pack it again.") from None


def visible_files(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if not _is_hidden(path.relative_to(folder).as_posix()))
    return sorted(path for path in paths if path.is_file())


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)


def _tar_members(path: Path) -> dict[str, bytes]:
    if not tarfile.is_tarfile(path):
        return {}
    with tarfile.open(path, encoding="utf-8", errors="replace") as archive:
        files = {m.name: file.read() for m in archive if m.isfile() and (file := archive.extractfile(m))}
        # tarfile takes a cut between two members for the end; a whole archive goes on with zeros.
        if not archive.fileobj.read(1):
            raise EOFError("its end marker is missing")
    return files


def _read_all(files: dict[str, bytes]) -> Iterator[Record | Skipped]:
    suffixes = {name: _suffix(name) for name in files if not _is_hidden(name)}
    # Beside JSON, a text file is a README or a licence.
    wanted = JSON_SUFFIXES if set(suffixes.values()) & set(JSON_SUFFIXES) else TEXT_SUFFIXES
    for name, suffix in suffixes.items():
        yield from _read_file(name, files[name]) if suffix in wanted else [Skipped(name)]


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def _read_file(name: str, data: bytes) -> Iterator[Record]:
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise UserError(f"{name} is not text. {READABLE}.")

    start, suffix = text[:1000].lstrip().lower(), _suffix(name)
    is_web_page = start.startswith(("<!doctype html", "<html"))
    require(not is_web_page, f"{name} is a web page, not a corpus. Check the source's address.")
    if suffix in JSON_SUFFIXES or (suffix not in TEXT_SUFFIXES and start.startswith(("{", "["))):
        yield from _read_json(name, text)
    else:
        require(suffix in (*TEXT_SUFFIXES, ""), f"{name} is in a form that cannot be read. {READABLE}.")
        title = PurePosixPath(name).name.partition(".")[0]
        yield Record(name, text.replace("\r\n", "\n").replace("\r", "\n"), title=title, is_plain_text=True)


def _read_json(name: str, text: str) -> Iterator[Record]:
    items = [item for value in _json_values(name, text) for item in (value if type(value) is list else [value])]
    for number, item in enumerate(items, start=1):
        origin = name if len(items) == 1 else f"{name}, record {number}"
        require(isinstance(item, dict), f"{origin} is not a JSON object. Give each speech as one.")
        fields = {key.strip().lower(): value for key, value in item.items()}
        values = {field: _first_of(fields, names, origin) for field, names in FIELD_NAMES.items()}
        yield Record(
            origin,
            text=values["text"],
            speaker=" ".join(values["speaker"].split()),
            date=re.sub(r"^(\d{4}-\d\d-\d\d)[T ].*", r"\1", values["date"].strip()),
            title=" ".join(values["title"].split()),
        )


def _json_values(name: str, text: str) -> Iterator[Any]:
    """One value for a JSON file, and one a line for JSON Lines."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while (space := WHITESPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise UserError(f"{name} is not valid JSON ({error}). Mend or remove the file.") from None
        yield value


def _first_of(fields: dict[str, Any], names: tuple[str, ...], origin: str) -> str:
    for name in names:
        if value := fields.get(name):
            require(not isinstance(value, list | dict), f"{origin}: '{name}' must be a string.")
            return LONE_SURROGATE.sub("\ufffd", str(value))
    return ""
