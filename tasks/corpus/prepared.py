"""What the first three stages hand to the last three."""

from dataclasses import dataclass
from pathlib import Path

from ..workspace.folders import Workspace
from .text_folder import TextFolder


@dataclass(frozen=True)
class Prepared:
    workspace: Workspace
    text: TextFolder
    tokens: Path
    parent: str | None
    """The model to start from, with any alias resolved."""
    copies: tuple[Path, ...] = ()
    """Those of the source, and then those of the evaluation set."""
    evaluation_set: TextFolder | None = None
    forgotten: str = ""
    """A name for all that was forgotten when the text was converted."""

    @property
    def folders(self) -> list[str]:
        """The names of its folders in data/text, data/tokens and data/raw."""
        return [self.text.path.name, self.tokens.name, *(copy.parent.name for copy in self.copies)]
