"""Line breaks: which of them the writer meant, and which a program added."""

import re
from itertools import pairwise

NARROWEST, WIDEST = 36, 160  # characters; a longer line is a paragraph
VERSE = 55  # characters, in the longest of the usual metres
MANY_BREAKS = 10
FULL = 0.8  # of the width. In a proportional font, full lines differ in length by this much.
MOSTLY_FULL, MID_SENTENCE = 0.7, 0.3  # the shares of its breaks that show a text to be wrapped
ITEM = re.compile(r"\s*([-*•–>|]|\(?\d{1,3}[.)]|\(?[a-z]\))\s")
SENTENCE_END = re.compile(r"""[.!?:。！？]['"’”)\]」]*$""")
UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def paragraphs(text: str) -> str:
    """Each line as a paragraph of single-spaced words, with one blank line between them."""
    return "\n\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def ends_a_sentence(line: str) -> bool:
    return bool(SENTENCE_END.search(line[-10:]))


def is_scraped(text: str) -> bool:
    """A web page that lost its tags has a spare space before each paragraph, or where its source's lines ended."""
    first, *later = [line for line in text.split("\n") if line.strip()] or [""]
    if len(first) > WIDEST and len(re.findall("[a-z]  [a-z]", first[: 5 * WIDEST])) >= 3:
        return True
    return 2 * sum(line[0] == " " and not line[1].isspace() for line in later) > len(later)


def unwrapped(text: str) -> str:
    """With the lines joined that a program broke at a fixed width. Any other text comes back as it is."""
    lines = [line.rstrip() for line in text.split("\n")]
    breaks = [(line, after) for line, after in pairwise(lines) if line and after]
    lengths = sorted(len(line) for line, _ in breaks)
    width = lengths[int(0.9 * len(lengths))] if lengths else 0
    if not (NARROWEST <= width <= WIDEST and _looks_wrapped(text, breaks, width)):
        return text

    words, pieces = set(re.findall(r"\w+", text.lower())), [lines[0]]
    for line, after in pairwise(lines):
        if not (line and after) or not _is_wrapped(line, after, width):
            pieces += ["\n", after]
        elif broken := re.search(r"(\w{1,40})-$", line[-41:]):
            # The hyphen goes only where the text has the word without one: "self-evident" must keep its own.
            is_one_word = (broken[1] + re.split(r"\W", after.lstrip())[0]).lower() in words
            pieces[-1:] = [pieces[-1][:-1] if is_one_word else pieces[-1], after.lstrip()]
        else:
            pieces += ["" if UNSPACED.match(line[-1]) else " ", after.lstrip()]
    return "".join(pieces)


def _looks_wrapped(text: str, breaks: list[tuple[str, str]], width: int) -> bool:
    """Verse, logs and commands may have lines of about one length too, but seldom of just the length that would fit."""
    unended = [(line, after) for line, after in breaks if not ends_a_sentence(line)]
    has_sentences = bool(re.search(r"[.!?]['\"’”)]?(\s|$)|[。！？]", text))
    full = [each for each in unended if _is_full(*each, width, FULL if has_sentences and width > VERSE else 1)]
    return (
        (has_sentences or len(breaks) >= MANY_BREAKS)
        and len(full) >= MOSTLY_FULL * len(unended)
        and sum(_goes_on(*each) for each in full) >= MID_SENTENCE * len(breaks)
    )


def _is_full(line: str, after: str, width: int, share: float = FULL) -> bool:
    """Whether the next word would not have fitted."""
    return len(line) + 1 + min(20, len(after.split(maxsplit=1)[0])) > share * width


def _goes_on(line: str, after: str) -> bool:
    start = after.lstrip()[0]
    return start.isalpha() and not start.isupper() and not ends_a_sentence(line)


def _is_wrapped(line: str, after: str, width: int) -> bool:
    if ITEM.match(after) and not (line[-1].isalpha() and _is_full(line, after, width, 1)):
        return False
    if ends_a_sentence(line):  # it may end a paragraph, so it must be quite full and the next not indented
        return _is_full(line, after, width, 0.95) and _indent(after) <= _indent(line)
    return _is_full(line, after, width) or (_goes_on(line, after) and len(line) > width / 2)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
