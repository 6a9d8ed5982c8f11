"""How a new version is judged. The docstrings are the help that users see."""

import math
from dataclasses import dataclass

from transformer.errors import require


@dataclass(frozen=True, kw_only=True)
class GateConfig:
    """What it takes to become the champion."""

    screen: bool = True
    """Whether to leave out new documents and pairs that are far outside the range of the champion's corpus."""
    tolerance: float = 0.01
    """The share of the champion's score by which a candidate may trail it. A smaller difference is a tie."""
    gate_on: tuple[str, ...] = ()
    """Your own evaluation set, as a source. It is kept out of training, and takes the place of the test split."""
    required_score: float | None = None
    """Nothing with a worse score is promoted: at most these bits per byte, or for a translator at least this chrF."""

    def __post_init__(self) -> None:
        require(0 <= self.tolerance < 1, f"tolerance is a share, such as 0.01 for 1%, and not {self.tolerance}")
        score = self.required_score
        require(score is None or 0 < score < math.inf, f"required_score must be above 0, not {score}")
