"""What can still be known of the corpus that a version was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from transformer.formats.model_folder import weights_in

from ..corpus.contents import Contents
from ..corpus.fingerprints import found_in, share_found
from ..corpus.selection import Examples
from ..corpus.text_folder import TextFolder
from ..tracking.models.corpora import contents_of, text_of
from ..tracking.models.exposure import Exposure
from ..tracking.models.loading import model_folder
from ..tracking.registry import Version

ANOTHER_CORPUS = 0.1  # a corpus that holds less of the champion's is no later state of it
KNOWN = 0.9  # of a text's fingerprint


@dataclass(frozen=True)
class Record:
    exposure: Exposure
    contents: Contents | None = None
    text: TextFolder | None = None
    """If it is in this workspace."""

    @classmethod
    def of(cls, version: Version) -> Self:
        text = text_of(version.run)
        with model_folder(version.run.workspace, str(version)) as folder:
            return cls(Exposure.load(weights_in(folder)), contents_of(version.run, text), text)

    def holds(self, examples: Examples) -> np.ndarray:
        """Without the ids, only what the model learnt from is recognized."""
        if self.contents:
            return found_in(examples.ids(), self.contents.ids)
        return np.fromiter((share_found(each.fingerprint, self.exposure.own) >= KNOWN for each in examples), bool)
