"""SRT and WebVTT subtitles."""

import re
import warnings
from itertools import groupby

from transformer.errors import UserError, brief, require

from ...cleaning.markup import unescaped
from ..formats import Opened

MOST_CHARACTERS = 20 * 2**20
WORD_TIME = re.compile(r"<[\d:.]+>")  # pysubs2 would take a line with two of these for the start of a cue
# Such as <v Ann> and {\an8}. pysubs2 would take any text between two angle brackets or braces for a style.
STYLE = re.compile(r"</?(b|i|u|s|c|v|font|lang|ruby|rt)\b[^<>]*>|\{\\[^{}]*\}", re.I)


def cues_in(found: Opened) -> list[tuple[int, list[str]]]:
    """When each starts, in milliseconds, and its lines."""
    import pysubs2

    text = WORD_TIME.sub("", found.whole(MOST_CHARACTERS))
    is_webvtt = text.lstrip().startswith("WEBVTT")
    try:
        with warnings.catch_warnings(action="ignore"):  # of a time of day that someone speaks
            events = pysubs2.SSAFile.from_string(text, "vtt" if is_webvtt else "srt", keep_html_tags=True)
    except ValueError as error:
        raise UserError(f"{found.name} is damaged ({brief(error)}). Save the subtitles again.") from None
    require(events or is_webvtt or not text.strip(), f"{found.name} has no cue with a start and an end. Save it again.")
    # In WebVTT a blank line ends a cue. What follows is a note, or the next cue's name.
    texts = (each.text.partition(r"\N\N")[0] if is_webvtt else each.text for each in events)
    lines = ([" ".join(line.split()) for line in unescaped(STYLE.sub("", text)).split(r"\N")] for text in texts)
    return [(event.start, list(filter(None, each))) for event, each in zip(events, lines, strict=True)]


def subtitle_text(found: Opened) -> str:
    """A line for each cue. Automatic captions roll, so that each starts with the last line of the one before."""
    said, last = [], ""
    for lines, _ in groupby(lines for _, lines in cues_in(found) if lines):
        said.append(" ".join(lines[1:] if lines[0] == last else lines))
        last = lines[-1]
    return "\n".join(filter(None, said))
