"""What the first three stages hand to the last three."""

from dataclasses import dataclass
from pathlib import Path

from .corpus.text_folder import TextFolder


@dataclass(frozen=True)
class Prepared:
    text: TextFolder
    tokens: Path
    parent: str | None
    """The model to start from, with any alias resolved."""
