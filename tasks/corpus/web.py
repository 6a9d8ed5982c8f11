"""Fetch one URL, politely and at most once for each version of it."""

import os
import re
from importlib.metadata import version
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from rich.filesize import decimal
from urllib3.util import Retry

from transformer.errors import UserError, require

from ..console import progress_bar
from .addresses import public, token_variable

TIMEOUT = (5, 20)  # seconds to connect, and to wait for more bytes
# Retry-After is not obeyed, because a server could hold the run for hours.
RETRY = Retry(
    total=3,
    connect=1,
    read=1,
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    respect_retry_after_header=False,
    raise_on_status=False,
)
TRANSFER_ATTEMPTS = 3  # urllib3's retries end where the body begins
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def fetch(url: str, target: Path, conditions: dict[str, str]) -> dict[str, str] | None:
    """Write the body to `target` and return the next request's conditions, or None if it is unchanged."""
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=RETRY))
        session.mount("https://", HTTPAdapter(max_retries=RETRY))
        session.headers["User-Agent"] = f"Hustings/{version('hustings')} {session.headers['User-Agent']!s}"
        if token := os.environ.get(token_variable(url)):  # requests drops it on a redirect to another host
            require(token.isascii() and token.strip().isprintable(), f"{token_variable(url)} is not a token.")
            session.headers["Authorization"] = f"Bearer {token.strip()}"
        for _ in range(TRANSFER_ATTEMPTS):
            with _request(session, url, conditions) as response:
                if response.status_code == 304 and conditions:
                    return None
                if response.status_code != 200:
                    raise _failure(url, f"the server answered {response.status_code} {response.reason}")
                try:
                    _save(response, target)
                except requests.RequestException:
                    continue
                return _conditions(response)
    raise _failure(url, f"the transfer broke off {TRANSFER_ATTEMPTS} times")


def _request(session: requests.Session, url: str, conditions: dict[str, str]) -> requests.Response:
    try:
        return session.get(url, headers=conditions, stream=True, timeout=TIMEOUT)
    except requests.RequestException as error:
        # The innermost error says what happened; the outer ones only wrap it.
        cause: BaseException = error
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        raise _failure(url, re.sub(r"\?\S+", "", str(cause))) from None


def _save(response: requests.Response, target: Path) -> None:
    length = response.headers.get("Content-Length", "")
    total = int(length) if length.isdigit() else 0
    with target.open("wb") as file, progress_bar("Downloading") as show:
        for chunk in response.iter_content(1 << 18):
            file.write(chunk)
            show(response.raw.tell() / total if total else None, decimal(file.tell()))


def _conditions(response: requests.Response) -> dict[str, str]:
    # Without a length or chunks, a cut looks like the end. A 304 must not vouch for such a copy.
    if "Content-Length" not in response.headers and "Transfer-Encoding" not in response.headers:
        return {}
    return {ask: response.headers[given] for given, ask in CONDITIONS.items() if given in response.headers}


def _failure(url: str, cause: str) -> UserError:
    return UserError(
        f"Could not download {public(url)}: {cause}.\n"
        "Pass --source with a copy or another address, or try the recipe `sotu`, which needs no network."
    )
