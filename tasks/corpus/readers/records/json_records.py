"""The records of a JSON or JSON Lines file, one at a time."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from transformer.errors import UserError, require

from ...sources.archives import MOST_FILE_BYTES
from . import chats

WHITESPACE = re.compile(r"\s*")
DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)  # numbers keep their spelling


def json_records(name: str, blocks: Iterator[str], is_header: Callable[[list[str]], bool]) -> Iterator[Any]:
    text = _Cursor(name, blocks)
    while text.peek():
        if text.peek() != "[":
            yield from _unwrapped(name, text.value(), is_header)
            continue
        items = text.items()
        for first in islice(items, 1):
            if chats.is_a_turn(first):
                yield {chats.FIELDS[0]: [first, *items]}
            elif isinstance(first, str):  # a row
                yield [first, *items]
            else:
                yield from chain([first], items)


def _unwrapped(name: str, value: Any, is_header: Callable[[list[str]], bool]) -> list[Any]:
    """The records of a wrapper such as {"Items": [...]}; or else the value as one record."""
    if not isinstance(value, dict):
        return [value]
    kinds = set(map(type, value.values()))
    if kinds == {dict} and is_header(list(value)) and all(map(str.isdigit, rows := next(iter(value.values())))):
        return [{key: column.get(row) for key, column in value.items()} for row in rows]  # as pandas writes by default
    if list not in kinds:
        return [value]
    has_a_chat = any(chats.is_chat(item) for key, item in value.items() if key.lower() in chats.FIELDS)
    if has_a_chat or is_header([key for key, item in value.items() if isinstance(item, str)]):
        return [value]
    lists = {key: item for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)}
    known = {key: item for key, item in lists.items() if is_header(list(item[0]))} or lists
    require(len(known) <= 1, f"{name} has records under {' and '.join(known)}. Save those to use by themselves.")
    return next(iter(known.values()), [value])


class _Cursor:
    """A place in a text that arrives in blocks. What is behind it is let go."""

    def __init__(self, name: str, blocks: Iterator[str]) -> None:
        self.name, self.blocks, self.text, self.place, self.lines_behind = name, blocks, "", 0, 0

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while (space := WHITESPACE.match(self.text, self.place)) and space.end() == len(self.text) and self._more(1):
            pass
        self.place = space.end() if space else self.place
        return self.text[self.place : self.place + 1]

    def value(self) -> Any:
        self.peek()
        blocks = 1
        while True:
            try:
                value, self.place = DECODER.raw_decode(self.text, self.place)
            except json.JSONDecodeError as error:
                if not self._more(blocks):
                    raise self._error(error.msg, error.pos) from None
                require(len(self.text) <= MOST_FILE_BYTES, f"{self.name} has a value of over 1 GB, which is the limit.")
                blocks *= 2
            except RecursionError:
                raise self._error("Nested too deeply", self.place) from None
            else:
                return value

    def items(self) -> Iterator[Any]:
        """Those of the array that starts here."""
        self.place += 1
        while self.peek() != "]":
            yield self.value()
            if self.peek() not in (",", "]"):
                raise self._error("Expecting ',' or ']'", self.place)
            self.place += self.peek() == ","
        self.place += 1

    def _more(self, count: int) -> bool:
        if more := list(islice(self.blocks, count)):
            self.lines_behind += self.text.count("\n", 0, self.place)
            self.text, self.place = "".join([self.text[self.place :], *more]), 0
        return bool(more)

    def _error(self, cause: str, place: int) -> UserError:
        line, near = self.lines_behind + self.text.count("\n", 0, place) + 1, self.text[max(0, place - 20) : place + 20]
        return UserError(
            f"{self.name} is not valid JSON ({cause}: line {line}, near {near!r}). Mend or remove the file."
        )
