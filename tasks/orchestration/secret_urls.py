"""A URL can hold a secret, and Prefect shows a run's parameters. So such a URL travels as a Secret block."""

import re
from typing import Any

from prefect import get_client
from prefect.blocks.system import Secret
from prefect.context import FlowRunContext
from pydantic import SecretStr

from transformer.errors import UserError

from ..corpus.sources.addresses import is_url, masked, may_hold_credentials, public
from ..workspace.outputs import digest

HIDDEN = re.compile(r"\w+://.*#(hustings-(?:source|notify)-\w+)", re.IGNORECASE)


def hidden(source: str) -> str:
    if public(source) == source or HIDDEN.fullmatch(source):
        return source
    return _stored(source, f"{public(source)}#hustings-source-{digest(source)}")


def name_for_whole(url: str) -> str:
    """What stands for a URL that is all secret, as one for notifications is."""
    return url if HIDDEN.fullmatch(url) else f"{masked(url)}#hustings-notify-{digest(url)}"


def hidden_whole(url: str) -> str:
    return url if HIDDEN.fullmatch(url) else _stored(url, name_for_whole(url))


def _stored(url: str, stand_in: str) -> str:
    Secret(value=SecretStr(url)).save(stand_in.rpartition("#")[2], overwrite=True)
    return stand_in


def hidden_in(value: Any, setting: str = "") -> Any:
    """Lists and mappings, with every URL in them hidden. One that will be refused is blanked out."""
    match value:
        case dict():
            return {key: hidden_in(each, key) for key, each in value.items()}
        case list():
            return [hidden_in(each, setting) for each in value]
        case str() if setting == "notify":
            return hidden_whole(value)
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


def revealed(url: str) -> str:
    if not (found := HIDDEN.fullmatch(url)):
        return url
    try:
        return Secret.load(found[1]).get()  # type: ignore[union-attr]
    except ValueError:
        raise UserError(f"The query of {public(url)} was deleted from Prefect's blocks. Schedule it again.") from None
