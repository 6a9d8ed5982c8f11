"""Everything that one training run needs to know, but for its data."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from ..config import ModelConfig, TrainingConfig

VALIDATIONS = 10
VALIDATION_TOKENS = 1024  # each time, at least


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Settings with nothing left open. It has either `minutes` or `steps`."""

    model: ModelConfig
    training: TrainingConfig
    device: str
    minutes: float | None
    steps: int | None
    expected_tokens: int
    warm_start: bool
    left_out: int = 0
    """Training examples that are longer than the context."""
    pretrained: str = ""
    """The pretrained model that is tuned, if any. Its shape is its own, so `model` gives none."""
    validations: int = VALIDATIONS
    scored_tokens: int = 0
    """How much of a held-out split the model can afford to be scored on. 0 is all of it."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        plan = json.loads(text)
        return cls(**plan | {"model": ModelConfig(**plan["model"]), "training": TrainingConfig(**plan["training"])})

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def __str__(self) -> str:
        length = f"{self.steps:,} steps" if self.steps else f"{self.minutes:g} minutes"
        layers = "+".join(str(each) for each in (self.model.encoder_layers, self.model.layers) if each)
        how = f"{self.training.precision}, compiled" if self.training.compile else self.training.precision
        if self.pretrained:
            what = "LoRA adapters" if self.training.tuning == "lora" else "every pretrained weight"
            return f"{what} for {length} on {self.device} ({how})"
        return f"a {layers}-layer network of width {self.model.width} for {length} on {self.device} ({how})"
