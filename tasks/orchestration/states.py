"""Make sense of what Prefect says of a run."""

from typing import cast

import httpx
from prefect.states import Completed, State

OUTAGE = (httpx.HTTPError, httpx.StreamError)  # what its client raises while the server is away


def reason_for(state: State | None) -> str:
    message = (state and state.message) or ""
    return message.removeprefix("Flow run encountered an exception: ").removeprefix("UserError: ")


def finished[Result](result: Result, message: str) -> Result:
    """For a flow to return. Prefect shows the message as the run's state, and hands the result to the caller."""
    return cast(Result, Completed(data=result, message=message))
