"""A URL's query can hold a secret, and Prefect shows a run's parameters. So the query travels as a Secret block."""

import re
from urllib.parse import urlsplit

from prefect.blocks.system import Secret
from pydantic import SecretStr

from transformer.errors import UserError

from .corpus.addresses import is_url, public
from .outputs import digest

HIDDEN = re.compile(r".*#(hustings-source-\w+)")


def hidden(source: str) -> str:
    if not (is_url(source) and urlsplit(source).query):
        return source
    name = f"hustings-source-{digest(source)}"
    Secret(value=SecretStr(source)).save(name, overwrite=True)
    return f"{public(source)}#{name}"


def revealed(source: str) -> str:
    if not (is_url(source) and (found := HIDDEN.fullmatch(source))):
        return source
    try:
        return Secret.load(found[1]).get()  # type: ignore[union-attr]
    except ValueError:
        raise UserError(
            f"The query of {public(source)} was deleted from Prefect's blocks. Schedule it again."
        ) from None
