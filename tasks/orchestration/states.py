"""Make sense of what Prefect says of a run."""

import httpx
from prefect.states import State

OUTAGE = (httpx.HTTPError, httpx.StreamError)  # what its client raises while the server is away


def reason_for(state: State | None) -> str:
    message = (state and state.message) or ""
    return message.removeprefix("Flow run encountered an exception: ").removeprefix("UserError: ")
