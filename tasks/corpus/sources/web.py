"""Fetch one URL, politely and at most once for each version of it."""

import os
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from requests.auth import AuthBase
from requests.exceptions import InvalidSchema, InvalidURL, ProxyError
from requests.utils import get_environ_proxies, select_proxy
from rich.filesize import decimal
from urllib3.exceptions import LocationParseError
from urllib3.util import Retry

from transformer.errors import UserError, require

from ...workspace.console import progress_bar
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
MISSING = "Check the address, or pass --source with a copy."
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass
class _Bearer(AuthBase):
    """As a plain header, the token would be replaced by any entry in ~/.netrc."""

    token: str

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request


class _Session(requests.Session):
    def rebuild_auth(self, request: requests.PreparedRequest, response: requests.Response) -> None:
        """On a redirect, requests drops the token for another host, but also reads ~/.netrc again for the same one."""
        keeps_token = request.headers.get("Authorization", "").startswith("Bearer ")
        if not keeps_token or self.should_strip_auth(response.request.url, request.url):
            super().rebuild_auth(request, response)


def fetch(url: str, target: Path, conditions: dict[str, str]) -> dict[str, str] | None:
    """Write the body to `target` and return the next request's conditions, or None if it is unchanged."""
    with _Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=RETRY))
        session.mount("https://", HTTPAdapter(max_retries=RETRY))
        session.headers["User-Agent"] = f"Hustings/{version('hustings')}"  # some servers refuse python-requests
        if token := os.environ.get(token_variable(url)):
            require(token.isascii() and token.strip().isprintable(), f"{token_variable(url)} is not a token.")
            session.auth = _Bearer(token.strip())
        for _ in range(TRANSFER_ATTEMPTS):
            with _request(session, url, conditions) as response:
                if response.status_code == 304 and conditions:
                    return None
                if response.status_code != 200:
                    answer = f"the server answered {response.status_code} {response.reason}"
                    raise _failure(url, answer, is_missing=response.status_code in (404, 410))
                try:
                    _save(response, target)
                except requests.RequestException:
                    continue
                return _conditions(response)
    raise _failure(url, f"the transfer broke off {TRANSFER_ATTEMPTS} times")


def _request(session: requests.Session, url: str, conditions: dict[str, str]) -> requests.Response:
    try:
        return session.get(url, headers=conditions, stream=True, timeout=TIMEOUT)
    except ProxyError, InvalidURL, InvalidSchema, LocationParseError:
        if not select_proxy(url, get_environ_proxies(url)):
            raise _failure(url, "it, or the address that it redirects to, is not a valid http or https URL") from None
        # The error's own text is left out, because it can hold the proxy's password.
        raise UserError(
            f"Could not download {public(url)}: the proxy cannot be reached, or refused the request.\n"
            "Check HTTP_PROXY and HTTPS_PROXY, or name this host in NO_PROXY."
        ) from None
    except requests.RequestException as error:
        # The innermost error says what happened; the outer ones only wrap it.
        cause: BaseException = error
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        raise _failure(url, re.sub(r"(?:[?;]|&\w+=)\S+", "", str(cause))) from None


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


def _failure(url: str, cause: str, is_missing: bool = False) -> UserError:
    remedy = "Pass --source with a copy or another address, or try the recipe `sotu`, which needs no network."
    return UserError(f"Could not download {public(url)}: {cause}.\n{MISSING if is_missing else remedy}")
