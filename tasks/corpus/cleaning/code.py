"""Recognize source code and Markdown, whose tags, spacing and repeats are all meant."""

import re

SAMPLE_CHARACTERS = 10_000
LONGEST_LINE = 200
CODE_SHARE = 0.4  # of the lines
EMBEDDED = re.compile(r"<(script|style|pre)\b.*?(</\1>|\Z)", re.I | re.S)  # a web page has code there, and is not code
FIRST_LINE = re.compile(
    r"#!/|<\?php|#include *[<\"]|(def|fn|func|function) \w+\(|from [\w.]+ import |import ([\w.]+;?$|.* from ['\"])"
)
CODE_LINE = re.compile(
    r"""
      ^\s*(def|class|fn|pub|func|function|let|const|var|return|import|export|public|private|if|elif|else|for|while
          |try|except|with|echo)\b.*[=({:"]
    | ^\s+(return|pass|break|continue|end)\b
    | ^\s*[\w.$\[\]]+\ [-+:]?=\           # an assignment
    | ^\s*[\w.:]+!?\(.*\);?$              # a call
    | ^\s*(//|/\*)
    | ([{}]|[)\]"];|=>)$
    """,
    re.VERBOSE,
)
MARKDOWN = re.compile(r"^(```\w*|~~~\w*|#{1,6} \w[^<\n]*)$", re.M)


def is_code(text: str) -> bool:
    sample = EMBEDDED.sub("", text[:SAMPLE_CHARACTERS]).replace("\r", "")
    lines = [line.rstrip() for line in sample.split("\n") if line.strip()]
    if not lines:
        return False
    if FIRST_LINE.match(lines[0]) or MARKDOWN.search(sample):
        return True
    return sum(len(line) <= LONGEST_LINE and bool(CODE_LINE.search(line)) for line in lines) >= CODE_SHARE * len(lines)
