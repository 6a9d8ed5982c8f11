"""Fill in the settings that a recipe leaves open, from the budget, the device and the corpus.

It is all arithmetic. Nothing is timed, so the same request on the same machine gets the same plan.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from .config import Budget, ModelConfig, TrainingConfig
from .devices import can_compile, choose_device, gains_from_bfloat16, training_flops
from .errors import require
from .token_folder import TokenFolder

# (width, layers). On a short budget, wide and shallow beats narrow and deep.
SHAPES = ((64, 2), (96, 2), (128, 2), (128, 3), (192, 3), (192, 4), (256, 4), (256, 6), (384, 6), (512, 8), (768, 12))
TOKENS_PER_WEIGHT = 4  # with fewer, a smaller model would have done better
MOST_EPOCHS = 30  # with more, the time is better spent on a larger model
COMPILE_SECONDS = 20
EAGER_SPEED = 0.7

Config = TypeVar("Config", ModelConfig, TrainingConfig)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Settings with nothing left open. It has either `minutes` or `steps`."""

    model: ModelConfig
    training: TrainingConfig
    device: str
    minutes: float | None
    steps: int | None
    expected_tokens: int

    def __str__(self) -> str:
        length = f"{self.steps:,} steps" if self.steps else f"{self.minutes:g} minutes"
        return (
            f"{self.model.layers} layers of width {self.model.width} for {length} on {self.device} "
            f"({self.training.precision}{', compiled' * bool(self.training.compile)})"
        )


def plan_training(
    tokens: TokenFolder, model: ModelConfig, training: TrainingConfig, budget: Budget, device: str = "auto"
) -> Plan:
    device = choose_device(device)
    corpus, vocabulary = len(tokens.stream("train")), tokens.tokenizer().size
    if training.precision == "auto":
        training = replace(training, precision="bfloat16" if gains_from_bfloat16(device) else "float32")
    flops = training_flops(device, training.precision == "bfloat16")

    def plan_for(width: int, layers: int) -> Plan:
        shape = _shape(model, width, layers, device)
        tokens_a_second = flops / (6 * _weights(shape, vocabulary))
        expected = 60 * budget.minutes * tokens_a_second if budget.minutes else (budget.epochs or 0) * corpus
        batch_size = training.batch_size or _batch_size(shape, expected, device)
        if budget.steps:
            expected = budget.steps * batch_size * shape.context

        compiled = training.compile
        if compiled is None:
            compiled = can_compile(device) and expected / tokens_a_second * (1 - EAGER_SPEED) > COMPILE_SECONDS
        if budget.minutes and not compiled:
            expected *= EAGER_SPEED

        dropout, weight_decay = _regularisation(expected / corpus)
        return Plan(
            model=_defaults(shape, dropout=dropout, bigrams=min(32_768, int(min(expected, corpus)) // 100)),
            training=_defaults(replace(training, batch_size=batch_size), compile=compiled, weight_decay=weight_decay),
            device=device,
            minutes=budget.minutes,
            steps=None if budget.minutes else budget.steps or math.ceil(expected / batch_size / shape.context),
            expected_tokens=int(expected),
        )

    def is_affordable(plan: Plan) -> bool:
        useful_tokens = min(plan.expected_tokens, MOST_EPOCHS * corpus)
        return useful_tokens >= TOKENS_PER_WEIGHT * _weights(plan.model, vocabulary)

    require(not training.compile or can_compile(device), "compile needs a C++ compiler. Set it to false.")
    plans = [plan_for(width, layers) for width, layers in SHAPES]
    return next(filter(is_affordable, reversed(plans)), plans[0])


def _defaults(config: Config, **values: Any) -> Config:
    """Fill in the settings that are None."""
    return replace(config, **{name: value for name, value in values.items() if getattr(config, name) is None})


def _shape(asked: ModelConfig, width: int, layers: int, device: str) -> ModelConfig:
    multiple = 2 * (asked.heads or 1)
    width = asked.width or math.ceil(width / multiple) * multiple
    # Heads about 64 wide, or as near as divides the width into even parts.
    heads = next(count for count in range(max(1, round(width / 64)), 0, -1) if width % (2 * count) == 0)
    return replace(
        asked,
        width=width,
        layers=asked.layers or layers,
        heads=asked.heads or heads,
        feed_forward=asked.feed_forward or 3 * width,
        context=asked.context or (128 if device == "cpu" else 512),
    )


def _weights(model: ModelConfig, vocabulary: int) -> int:
    """Those that every token is multiplied by. Each costs it six operations, forwards and back."""
    block = 4 * model.width**2 + 2 * model.width * model.feed_forward
    return model.layers * block + model.width * vocabulary


def _batch_size(model: ModelConfig, expected_tokens: float, device: str) -> int:
    smallest = 2048 if device == "cpu" else 8192
    tokens = min(8 * smallest, max(smallest, 1.5 * math.sqrt(expected_tokens)))
    return max(1, 2 ** round(math.log2(tokens)) // model.context)


def _regularisation(epochs: float) -> tuple[float, float]:
    """Dropout and weight decay. Text that is read once cannot be learnt by heart, and needs neither."""
    return (0.0, 0.0) if epochs < 2 else (0.0, 0.03) if epochs < 6 else (0.1, 0.1)
