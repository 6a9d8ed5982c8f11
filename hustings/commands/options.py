"""Options that several commands share."""

import json
from typing import Annotated, Any

from cyclopts import Parameter

from transformer.errors import UserError, require

Model = Annotated[str, Parameter(help="NAME for its champion, NAME@alias, NAME/3, an exported folder, or hf:gpt2.")]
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


def describe(metrics: dict[str, float]) -> str:
    unknown = ", {unknown_share:.2%} of tokens unknown" if metrics["unknown_share"] else ""
    return ("{bits_per_byte:.4f} bits per byte, loss {loss:.4f}, perplexity {perplexity:.1f}" + unknown).format(
        **metrics
    )
