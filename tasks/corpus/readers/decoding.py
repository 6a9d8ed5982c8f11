"""From bytes to text."""

import logging
from collections.abc import Callable, Iterator

from transformer.errors import UserError, require

from ..sources.archives import File

BLOCK_BYTES = 2**21
READABLE = "Hustings reads JSON, JSON Lines, CSV, TSV, Parquet, Excel (.xlsx), plain text and Markdown"

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # `decode` says so itself when bytes make no sense


def decode_blocks(file: File, encoding: str, note: Callable[[str], None]) -> Iterator[str]:
    """A large file in parts. Each ends at a space or a line feed, since half a character would be misread."""
    data = file.stream.read(BLOCK_BYTES)
    if b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 cannot be cut so
        data += file.stream.read()
    while more := file.stream.read(BLOCK_BYTES):
        if end := max(data.rfind(b"\n"), data.rfind(b" ")) + 1:
            yield decode(file.name, data[:end], encoding, note)
        data = data[end:] + more
    yield decode(file.name, data, encoding, note)


def decode(name: str, data: bytes, encoding: str = "", note: Callable[[str], None] = lambda note: None) -> str:
    """The text, with Unix line ends. `note` hears of any encoding but UTF-8."""
    from bs4 import UnicodeDammit  # slow to load, and a run with nothing to do reads nothing

    if not data:
        return ""
    decoded = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    text, used = decoded.unicode_markup, decoded.original_encoding
    if text is None or "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise UserError(f"{name} is not text. {READABLE}. If it is text, name its `encoding`, or remove its NUL bytes.")
    expected = [encoding.lower()] if encoding else ["utf-8", "windows-1252", "utf-16le", "utf-16be", "utf-32le"]
    require(used in expected, f"{name} is not in {' or '.join(expected[:2])}. Name its `encoding`.")
    if used != "utf-8":
        note(f"read as {used}")
    # Beside line feeds, a lone carriage return is part of a sentence. To break there would shift every pair after it.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
