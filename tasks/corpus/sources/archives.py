"""The files in a source, through folders, archives and compression. No member's name ever reaches the disk."""

import bz2
import gzip
import io
import lzma
import mimetypes
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from transformer.errors import UserError, brief, require

MOST_BYTES = 4 * 2**30  # unpacked from one file
MOST_FILE_BYTES = 2**30  # a text file is held whole
MOST_RATIO, ANY_RATIO_BYTES = 100, 2**29  # text packs to a quarter or so; only a bomb packs to a hundredth
MOST_MEMBERS = 200_000
MOST_LAYERS = 6  # a .tar.gz has two

CHUNK = 1 << 20
DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    # Some dumps are packed with a window of 2 GB, and some start with a frame that is to be skipped.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(
        zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)
DOCUMENT_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "META-INF/container.xml"}  # Office, ODF, EPUB
LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass(frozen=True)
class File:
    name: str
    """Its path within the source, without a suffix such as .gz."""
    stream: io.BufferedReader
    """It can be read only until the next file is asked for."""

    @property
    def start(self) -> bytes:
        return self.stream.peek()

    def whole(self, most: int, kind: str) -> bytes:
        data = bytearray()
        while chunk := self.stream.read(CHUNK):
            data += chunk
            require(len(data) <= most, f"{self.name} is over the limit of {most >> 20:,} MB for {kind}. Split it.")
        return bytes(data)

    def office_package(self, most: int, kind: str) -> bytes:
        """Such a file is a zip, so the limit is on what it unpacks to."""
        data = self.whole(most, kind)
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        require(size <= most, f"{self.name} unpacks to over {most >> 20:,} MB, the limit for {kind}. Split it.")
        return data

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)


def suffix_of(name: str) -> str:
    return PurePosixPath(name.lower()).suffix


def visible_files(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if not _is_hidden(path.relative_to(folder).as_posix()))
    return sorted(path for path in paths if path.is_file())


def sizes_in(source: Path) -> list[tuple[str, int]]:
    """Each file's name and size. This reads everything and keeps nothing, so the limits come before any work."""
    return list(each_file(source, _measure))


def files_in(source: Path) -> Iterator[File]:
    return (File(name, stream) for name, stream in each_file(source, lambda _, stream: stream))


def each_file(source: Path, take: Callable[[str, IO[bytes]], Any]) -> Iterator[tuple[str, Any]]:
    """Each file's name, and what `take` makes of its name and its stream."""
    for path in visible_files(source) if source.is_dir() else [source]:
        name = path.relative_to(source).as_posix() if source.is_dir() else path.name
        try:
            with path.open("rb") as file:
                for member, stream in _Unpacker(name, path.stat().st_size).open(name, file, layers=0):
                    yield member, take(member, stream)
        except DAMAGE as error:
            raise UserError(f"{name} is cut short or damaged ({brief(error)}). Fetch or pack it again.") from None


def _measure(name: str, stream: IO[bytes]) -> int:
    size = 0
    while chunk := stream.read(CHUNK):
        size += len(chunk)
        require(
            size <= MOST_FILE_BYTES, f"{name} is over the limit of {MOST_FILE_BYTES >> 30} GB for a file. Split it."
        )
    return size


def _is_hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in PurePosixPath(name).parts)


class _Unpacker:
    """Opens one file, layer by layer, and counts what comes out of it."""

    def __init__(self, name: str, size: int) -> None:
        self.name, self.members, self.unpacked = name, 0, 0
        self.limit = min(MOST_BYTES, max(ANY_RATIO_BYTES, MOST_RATIO * size))

    def count(self, size: int = 0, members: int = 0) -> None:
        self.unpacked, self.members = self.unpacked + size, self.members + members
        if self.unpacked > self.limit:
            raise UserError(f"{self.name} unpacks to over {self.limit >> 20:,} MB, the limit for its size. Split it.")
        if self.members > MOST_MEMBERS:
            raise UserError(f"{self.name} has over {MOST_MEMBERS:,} members, which is the limit. Split it.")

    def open(self, name: str, stream: Any, layers: int) -> Iterator[tuple[str, IO[bytes]]]:
        require(layers <= MOST_LAYERS, f"{self.name} is packed in over {MOST_LAYERS} layers. Unpack the outer ones.")
        start = stream.peek(512)
        folder = f"{name}/" if "/" in name or self.members else ""  # tells apart the members of inner archives
        if decompress := next((each for magic, each in DECOMPRESSORS.items() if re.match(magic, start)), None):
            inner = re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name, flags=re.IGNORECASE)
            yield from self.open(inner, self._counted(decompress(stream)), layers + 1)
        elif start[257:262] == b"ustar" or (suffix_of(name) in (".tar", ".tgz") and b"\0" in start[:512]):
            yield from self._tar(folder, stream, layers)
        elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(name, folder, stream, layers)
        else:
            is_media = (mimetypes.guess_file_type(name)[0] or "").startswith(("image", "audio", "video"))
            require(
                is_media or not start.removeprefix(b"\xef\xbb\xbf").startswith(LFS_POINTER),
                f"{name} is a Git LFS pointer, not the file that it stands for. Fetch that with `git lfs pull`.",
            )
            yield name, stream

    def _tar(self, folder: str, stream: IO[bytes], layers: int) -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8", errors="replace") as archive:
            for member in archive:
                self.count(member.size * member.issparse(), members=1)
                if member.isfile() and not _is_hidden(member.name):
                    yield from self.open(folder + member.name, archive.extractfile(member), layers + 1)
            # tarfile takes a cut between two members for the end; a whole archive goes on with zeros.
            if archive.fileobj.read(1) != b"\0":
                raise EOFError("its end marker is missing")
        while stream.read(CHUNK):  # the checksum comes last
            pass

    def _zip(self, name: str, folder: str, stream: IO[bytes], layers: int) -> Iterator[tuple[str, IO[bytes]]]:
        with TemporaryFile() as copy:
            if layers:  # a zip's index is at its end, and an inner stream cannot seek
                shutil.copyfileobj(stream, copy)
                stream = copy
            archive = zipfile.ZipFile(stream)
            members = [member for member in archive.infolist() if not member.is_dir()]
            self.count(sum(member.file_size for member in members), len(members))
            if DOCUMENT_PARTS & set(archive.namelist()):
                stream.seek(0)
                yield name, stream
                return
            for member in (each for each in members if not _is_hidden(each.filename)):
                try:
                    opened = archive.open(member)
                except RuntimeError:
                    raise UserError(f"{name} has a password or a rare compression. Unpack it first.") from None
                except (OSError, ValueError) as error:  # its index points outside it, or has a name that is not text
                    raise zipfile.BadZipFile(error) from None
                yield from self.open(folder + member.filename, io.BufferedReader(opened), layers + 1)

    def _counted(self, stream: IO[bytes]) -> io.BufferedReader:
        return io.BufferedReader(_Counted(stream, self.count))


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes], count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(min(len(buffer), CHUNK))
        except OSError as error:  # bz2 has no error of its own
            raise EOFError(error) from None
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)
