"""From bytes to text."""

import codecs
from collections.abc import Callable, Iterator

from transformer.errors import UserError, require

from ..sources.archives import MOST_FILE_BYTES, File

BLOCK_BYTES = 2**21
# chardet knows a hundred encodings. It errs less among those that people use.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("iso8859-2", "koi8-r", "cp866", "cp874", "mac-roman"),
    *("gb18030", "big5", "cp932", "euc-jp", "iso2022-jp-2", "cp949"),
)
PRIORS: dict[str | None, float] = {"cp1252": 1.4}  # English with one accented name is nearly a tie
SOUND_BYTES = 2  # continuation bytes for each stray one. Text in another encoding has fewer that pass for UTF-8.
STRAY_BYTES = "hustings-stray-bytes"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_windows_1252)


def decode_blocks(file: File, encoding: str, note: Callable[[str], None]) -> Iterator[str]:
    """A large file in parts. Each ends at a line feed or else a space, since half a character would be misread."""
    data = file.stream.read(BLOCK_BYTES)
    if b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 cannot be cut so
        data += file.whole(MOST_FILE_BYTES, "a file in UTF-16")
    # A short last part stays with the one before it, since a few words say little of their encoding.
    while len(more := file.stream.read(BLOCK_BYTES)) == BLOCK_BYTES:
        if end := data.rfind(b"\n") + 1 or data.rfind(b" ") + 1:
            yield decode(file.name, data[:end], encoding, note)
        data = data[end:] + more
        require(len(data) <= 64 * 2**20, f"{file.name} has 64 MB without a space or a line end, which is the limit.")
    yield decode(file.name, data + more, encoding, note)


def decode(name: str, data: bytes, encoding: str = "", note: Callable[[str], None] = lambda note: None) -> str:
    """The text, with Unix line ends. `note` hears of any encoding but UTF-8."""
    text = data.decode(errors="replace")
    used = codecs.lookup(encoding or _encoding_of(name, data, text)).name
    try:
        if used != "utf-8" or "\ufffd" in text:
            text = data.decode(used, "strict" if encoding or used != "utf-8" else STRAY_BYTES)
    except UnicodeError:
        raise UserError(f"{name} is not in {used}. Name its `encoding`.") from None
    text = text.removeprefix("\ufeff")
    require("\0" not in text, f"{name} has NUL bytes among its text. Remove them, or name its `encoding`.")
    if not used.startswith("utf-8"):
        note(f"read as {used.replace('cp125', 'windows-125')}")
    # Beside line feeds, a lone carriage return is part of a sentence. To break there would shift every pair after it.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def _encoding_of(name: str, data: bytes, as_utf8: str) -> str:
    # One stray byte rules UTF-8 out for chardet, which then takes Russian for KOI8-R and Japanese for Arabic.
    has_signs_of_another = b"\0" in data or b"\x1b$B" in data  # UTF-16, or ISO-2022-JP
    if not has_signs_of_another and len(data) - len(as_utf8) >= SOUND_BYTES * as_utf8.count("\ufffd"):
        return "utf-8"
    import chardet  # slow to load, and most corpora never need it

    guesses = chardet.detect_all(
        data, ignore_threshold=True, max_bytes=len(data), include_encodings=ENCODINGS, compat_names=False
    )
    found = max(guesses, key=lambda each: each["confidence"] * PRIORS.get(each["encoding"], 1))["encoding"]
    if found is None:
        raise UserError(f"{name} is not text, nor in a format that Hustings reads. If it is text, name its `encoding`.")
    return found
