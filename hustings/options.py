"""Options that several commands share."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from cyclopts import Parameter

from transformer.errors import UserError, require

Model = Annotated[str, Parameter(help="NAME for its champion, NAME@alias, NAME/3, a folder, or hf:OWNER/NAME.")]
Source = Annotated[str, Parameter(help="A URL, a file, an archive or a folder.")]
Device = Annotated[str, Parameter(help="auto, cpu, mps, cuda or cuda:N.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]
Settings = Annotated[
    tuple[str, ...], Parameter(name="--set", help="KEY=VALUE for any setting that `hustings recipes NAME` shows.")
]


def overrides(settings: tuple[str, ...]) -> dict[str, Any]:
    import yaml

    parsed = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        require(equals, f"--set takes KEY=VALUE, not '{setting}'.")
        try:
            # Other values stay text, for the setting's own type to read: a name may look like a number.
            parsed[key] = yaml.safe_load(value) if value == "null" or value.startswith("[") else value
        except yaml.YAMLError:
            raise UserError(f"--set {key}: '{value}' is not a list such as [a, b].") from None
    return parsed


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_table(rows: Iterable[Sequence[str]], wrapped: bool = False) -> None:
    """The first row is the header. In a pipe each row is one line, unless it is `wrapped` like prose."""
    from rich.console import Console
    from rich.table import Table

    header, *body = rows
    table = Table(*header, box=None, pad_edge=False, padding=(0, 1, int(wrapped), 1))
    for row in body:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else 120 if wrapped else 1000
    Console(markup=False, highlight=False, emoji=False, width=width).print(table)


def print_scorecard(scorecard: dict[str, Any] | None) -> None:
    from tasks.metrics.scorecard import Scorecard

    if scorecard:
        card = Scorecard.from_dict(scorecard)
        print()
        print_table(card.rows())
        print("", *card.footnotes(), sep="\n")
