"""A URL can hold a secret, and Prefect shows a run's parameters. So such a URL travels as a Secret block."""

import re
from typing import Any

from prefect import get_client
from prefect.blocks.system import Secret
from prefect.context import FlowRunContext
from pydantic import SecretStr

from transformer.errors import UserError

from ..corpus.sources.addresses import is_url, may_hold_credentials, public
from ..workspace.outputs import digest

HIDDEN = re.compile(r".*#(hustings-source-\w+)")


def hidden(source: str) -> str:
    if public(source) == source or HIDDEN.fullmatch(source):
        return source
    name = f"hustings-source-{digest(source)}"
    Secret(value=SecretStr(source)).save(name, overwrite=True)
    return f"{public(source)}#{name}"


def hidden_in(value: Any) -> Any:
    """Lists and mappings, with every URL in them hidden. One that will be refused is blanked out."""
    match value:
        case dict():
            return {key: hidden_in(each) for key, each in value.items()}
        case list():
            return [hidden_in(each) for each in value]
        case str() if re.fullmatch(r"\s*\w+://.*", value) and (not is_url(value) or may_hold_credentials(value)):
            return f"{value.partition('://')[0]}://***@***"
        case str():
            return hidden(value)
    return value


def hide_parameters() -> None:
    """`prefect deployment run` stores a run's parameters before any code of ours sees them. This rewrites them."""
    context = FlowRunContext.get()
    if context and (run := context.flow_run) and (safe := hidden_in(run.parameters)) != run.parameters:
        with get_client(sync_client=True) as client:
            client.update_flow_run(run.id, parameters=safe)


def revealed(source: str) -> str:
    if not (is_url(source) and (found := HIDDEN.fullmatch(source))):
        return source
    try:
        return Secret.load(found[1]).get()  # type: ignore[union-attr]
    except ValueError:
        raise UserError(
            f"The query of {public(source)} was deleted from Prefect's blocks. Schedule it again."
        ) from None
