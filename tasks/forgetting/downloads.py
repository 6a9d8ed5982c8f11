"""A source may still have forgotten text, so its copy is kept only until it has been converted."""

from collections.abc import Sequence
from pathlib import Path

from ..corpus.selection import FORGOTTEN
from ..corpus.text_folder import TextFolder
from ..workspace import outputs


def discard_unless_clean(copies: Sequence[Path], texts: Sequence[TextFolder | None]) -> None:
    """`texts` are what the copies were converted to. If that failed there are none, and the copies go too."""
    if not texts or any(text.dropped(FORGOTTEN) for text in texts if text):
        for copy in copies:
            outputs.remove(copy.parent)
