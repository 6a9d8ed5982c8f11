"""What text a model has seen. It is stored beside the weights, so that no test is taken from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from ...corpus.fingerprints import Hashes, union


@dataclass(frozen=True)
class Exposure:
    """Fingerprints of training and validation text."""

    FILE = "seen.npz"

    own: Hashes = field(default_factory=lambda: union([]))
    inherited: Hashes = field(default_factory=lambda: union([]))
    """That of the models it was started from."""

    @classmethod
    def load(cls, weights: Path) -> Self:
        """Nothing is known of weights that were trained outside the flow."""
        if not (weights / cls.FILE).exists():
            return cls()
        with np.load(weights / cls.FILE) as arrays:
            return cls(arrays["own"], arrays["inherited"])

    def save(self, weights: Path) -> None:
        np.savez(weights / self.FILE, own=self.own, inherited=self.inherited)

    def everything(self) -> Hashes:
        return union([self.own, self.inherited])
