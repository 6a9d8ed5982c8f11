"""What can still be known of the corpus that a version was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..corpus.contents import Contents
from ..corpus.fingerprints import share_found
from ..corpus.selection import Example
from ..corpus.text_folder import TextFolder
from ..tracking.models.corpora import contents_of, exposure_of, text_of
from ..tracking.models.exposure import Exposure
from ..tracking.runs import Run

ANOTHER_CORPUS = 0.1  # a corpus that holds less of the champion's is no later state of it
KNOWN = 0.9  # of a text's fingerprint


@dataclass(frozen=True)
class Record:
    exposure: Exposure
    contents: Contents | None = None
    text: TextFolder | None = None
    """If it is in this workspace."""

    @classmethod
    def of(cls, run: Run) -> Self:
        text = text_of(run)
        return cls(exposure_of(run), contents_of(run, text), text)

    def holds(self, examples: Sequence[Example]) -> list[bool]:
        """Without the ids, only what the model learnt from is recognized."""
        if self.contents:
            return self.contents.holds(each.id for each in examples).tolist()
        return [share_found(each.fingerprint, self.exposure.own) >= KNOWN for each in examples]
