"""The ways to name a source."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from transformer.errors import UserError, require

from .packaged import PACKAGED

PRIVATE_PART = re.compile(r"(?:[?#;]|&\w+=).*", re.DOTALL)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_path(source: str) -> bool:
    return not is_url(source) and source not in PACKAGED


def require_present(source: str, option: str = "--source") -> None:
    require(not is_path(source) or Path(source).exists(), f"There is no file or folder {source}. Check {option}.")


def check_source(source: str) -> None:
    require(source.strip(), "The source is empty. Give a URL or a path.")
    require(is_url(source) or "://" not in source, "A source is an http or https URL, or a plain path.")
    if is_url(source) and may_hold_credentials(source):
        raise UserError(
            "The source's URL holds credentials, which would be recorded with the run. Put them in ~/.netrc, "
            f"or a bearer token in {token_variable(source) if _has_userinfo(source) else 'HUSTINGS_TOKEN_<HOST>'}. "
            "An @ that belongs to the path or the query is written %40."
        )
    require(not is_url(source) or _has_a_host(source), "The source's URL has no valid host and port.")


def may_hold_credentials(url: str) -> bool:
    """A password with a /, ? or # in it ends the host early, so that the user's name looks like the host."""
    if "@" not in url:
        return False
    if not _has_a_host(url) or "@" in urlsplit(url).netloc:
        return True
    address = urlsplit(url)
    is_address = re.fullmatch(r"localhost|\d+(\.\d+){3}|[\da-f]*:[\da-f:.]+", address.hostname or "")
    return not is_address and (":" in address.netloc or "." not in address.netloc)


def _has_a_host(url: str) -> bool:
    try:
        return bool(urlsplit(url).hostname) and urlsplit(url).port != 0
    except ValueError:
        return False


def _has_userinfo(url: str) -> bool:
    return _has_a_host(url) and url.count("@") == urlsplit(url).netloc.count("@") > 0


def token_variable(url: str) -> str:
    """Each host has a variable of its own, so that no token goes to another."""
    return "HUSTINGS_TOKEN_" + re.sub("[^A-Z0-9]", "_", (urlsplit(url).hostname or "").upper().replace("-", "__"))


def absolute(source: str, folder: Path) -> str:
    return str((folder / Path(source).expanduser()).resolve()) if is_path(source) else source


def relative(source: str, folder: Path) -> str:
    """A path within `folder` moves with it."""
    return (
        f"./{Path(source).relative_to(folder)}" if is_path(source) and Path(source).is_relative_to(folder) else source
    )


def public(source: str) -> str:
    """The source as it may be shown and recorded: a URL's query, parameters and fragment can hold a secret."""
    return PRIVATE_PART.sub("", source) if is_url(source) else source


def masked(url: str) -> str:
    """A URL that is all secret, as a webhook's is, with only its scheme left."""
    scheme = re.match(r"\s*(\w+)://", url)
    return f"{scheme[1] if scheme else 'url'}://***"


def file_name(url: str) -> str:
    """The name for a URL's copy, which holds no secret."""
    name = PurePosixPath(unquote(urlsplit(public(url)).path)).name
    last = PRIVATE_PART.sub("", PurePosixPath(urlsplit(url).path).name)
    if "." not in name and re.search(r"\.\w{1,8}$", last):  # the parameters were a folder's: /data;v=2/train.en
        name = unquote(last)
    return re.sub(r"[^\w.-]", "_", name).strip(".")[-100:] or "download"
