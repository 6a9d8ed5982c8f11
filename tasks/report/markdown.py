"""Markdown in which any text stays text."""

import re
from collections.abc import Iterable, Sequence


def literal(text: str) -> str:
    return re.sub(r"[\\`*_<>&|!#~$@\[\]]|:(?=/)|(?<=www)\.", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


def block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def table(rows: Iterable[Sequence[str]]) -> str:
    header, *body = (f"| {' | '.join(map(literal, row))} |" for row in rows)
    return "\n".join([header, "|---" * (header.count("|") - 1) + "|", *body])
