"""The ways to name a source."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from transformer.errors import UserError, require

from .packaged import PACKAGED


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_path(source: str) -> bool:
    return not is_url(source) and source not in PACKAGED


def require_present(source: str) -> None:
    require(
        not is_path(source) or Path(source).exists(),
        f"There is no file or folder {source}. Check --source, or try the recipe `sotu`, which needs none.",
    )


def check_source(source: str) -> None:
    require(source.strip(), "The source is empty. Give a URL or a path.")
    require(is_url(source) or "://" not in source, "A source is an http or https URL, or a plain path.")
    if is_url(source) and "@" in urlsplit(source).netloc:
        raise UserError(
            "The source's URL holds credentials, which would be recorded with the run. "
            f"Put them in ~/.netrc, or a bearer token in {token_variable(source)}."
        )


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
    """The source as it may be shown and recorded: a URL's query can hold a secret."""
    return urlsplit(source)._replace(query="", fragment="").geturl() if is_url(source) else source
