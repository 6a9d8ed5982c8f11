"""Fill in the settings that a recipe leaves open, from the budget, the device and the corpus.

It is all arithmetic. Nothing is timed, so the same request on the same machine gets the same plan.
"""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from .config import Budget, ModelConfig, TrainingConfig
from .devices import can_compile, choose_device, gains_from_bfloat16, training_flops
from .errors import require
from .language_model import LanguageModel
from .token_folder import TokenFolder

WIDTHS_AND_LAYERS = (
    *((64, 2), (96, 2), (128, 2), (128, 3)),  # on a short budget, wide and shallow beats narrow and deep
    *((192, 3), (192, 4), (256, 4), (256, 6), (384, 6), (512, 8), (768, 12)),
)
TOKENS_PER_WEIGHT = 3.5  # with fewer, a smaller model would have done better
MOST_EPOCHS = 20  # more passes over a corpus do not feed a larger model
COMPILE_SECONDS = 25  # on a cold cache
EAGER_SPEED = 0.65  # as a share of the compiled speed
LEARNING_RATES = {"muon": 0.02, "adamw": 0.004, "sgd": 0.2}
# Below this many epochs: dropout, weight decay, and whether to have the bigram table.
# Text that is read once cannot be learnt by heart. Text that is read often would be.
RESTRAINTS = ((2, 0.0, 0.0, True), (6, 0.0, 0.03, True), (20, 0.1, 0.1, True), (math.inf, 0.2, 0.4, False))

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
    warm_start: bool

    def __str__(self) -> str:
        length = f"{self.steps:,} steps" if self.steps else f"{self.minutes:g} minutes"
        return (
            f"a {self.model.layers}-layer network of width {self.model.width} for {length} on {self.device} "
            f"({self.training.precision}{', compiled' * bool(self.training.compile)})"
        )


def plan_training(
    tokens: TokenFolder,
    model: ModelConfig,
    training: TrainingConfig,
    budget: Budget,
    device: str = "auto",
    parent: LanguageModel | None = None,
) -> Plan:
    """The plan with the largest network that the budget and the corpus can feed."""
    device = choose_device(device)
    require(
        not training.compile or can_compile(device), "compile needs Linux, g++ and Python's headers. Set it to false."
    )
    corpus, vocabulary = len(tokens.stream("train").tokens), tokens.tokenizer().size
    model, training = _inherited(model, parent) if parent else model, _optimizer(training, parent)
    if training.precision == "auto":
        training = replace(training, precision="bfloat16" if gains_from_bfloat16(device) else "float32")

    plans = [
        _plan(shaped(model, *size, device), training, budget, device, corpus, vocabulary, warm_start=bool(parent))
        for size in WIDTHS_AND_LAYERS
        if not model.width or size[0] <= max(64, 1.5 * model.width)  # a given width gets a depth to suit
    ]
    fed = [
        plan
        for plan in plans
        if min(plan.expected_tokens, MOST_EPOCHS * corpus) >= TOKENS_PER_WEIGHT * _weights(plan.model, vocabulary)
    ]
    return fed[-1] if fed else plans[0]


def _plan(
    model: ModelConfig,
    training: TrainingConfig,
    budget: Budget,
    device: str,
    corpus: int,
    vocabulary: int,
    warm_start: bool,
) -> Plan:
    speed = training_flops(device, training.precision == "bfloat16") / (6 * _weights(model, vocabulary))
    tokens = 60 * budget.minutes * speed if budget.minutes else (budget.epochs or 0) * corpus
    batch_size = training.batch_size or _batch_size(model, tokens, device)
    if budget.steps:
        tokens = budget.steps * batch_size * model.context

    repays_compiling = tokens / speed * (1 - EAGER_SPEED) > COMPILE_SECONDS
    training = _defaults(training, compile=repays_compiling and can_compile(device))
    if budget.minutes and not training.compile:
        tokens *= EAGER_SPEED

    dropout, weight_decay, has_bigrams = next(row[1:] for row in RESTRAINTS if tokens / corpus < row[0])
    bigrams = int(min(32_768, vocabulary**2, min(tokens, corpus) / 100)) if has_bigrams and not model.classic else 0
    return Plan(
        model=_defaults(model, dropout=dropout, bigrams=bigrams),
        training=_defaults(replace(training, batch_size=batch_size), weight_decay=weight_decay),
        device=device,
        minutes=budget.minutes,
        steps=math.ceil(tokens / batch_size / model.context) if budget.epochs else budget.steps,
        expected_tokens=int(tokens),
        warm_start=warm_start,
    )


def shaped(asked: ModelConfig, width: int, layers: int, device: str) -> ModelConfig:
    """`asked`, with this width and depth where it names none, and the other sizes to match."""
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


def _inherited(asked: ModelConfig, parent: LanguageModel) -> ModelConfig:
    """The parent's network. Only what leaves its weights meaningful may change."""
    theirs, unset = parent.network.config, asdict(ModelConfig())
    changes = {name: value for name, value in asdict(asked).items() if value != unset[name]}
    for name in changes.keys() - {"context", "dropout", "steering"}:
        had = getattr(theirs, name)
        require(changes[name] == had, f"The model to start from has {name} {had}. Leave {name} out of the recipe.")
    require(
        theirs.positions != "learned" or asked.context <= theirs.context,
        f"The model to start from learnt {theirs.context} positions, so context can be no more.",
    )
    return replace(replace(theirs, dropout=None), **changes)


def _optimizer(asked: TrainingConfig, parent: LanguageModel | None) -> TrainingConfig:
    optimizer = asked.optimizer or ("adamw" if parent and parent.pretraining else "muon")
    # The more that the weights already know, the smaller the steps that keep it.
    caution = 1 if parent is None else 40 if parent.pretraining else 3
    return _defaults(asked, optimizer=optimizer, learning_rate=LEARNING_RATES[optimizer] / caution)


def _defaults(config: Config, **values: Any) -> Config:
    """Fill in the settings that are None."""
    return replace(config, **{name: value for name, value in values.items() if getattr(config, name) is None})


def _weights(model: ModelConfig, vocabulary: int) -> int:
    """Those that every token is multiplied by. Each costs it six operations, forwards and back."""
    attention_scores = 2 * model.context * model.width
    block = 4 * model.width**2 + 2 * model.width * model.feed_forward + attention_scores
    return model.layers * block + model.width * vocabulary


def _batch_size(model: ModelConfig, expected_tokens: float, device: str) -> int:
    smallest = 2048 if device == "cpu" else 8192
    tokens = min(8 * smallest, max(smallest, 1.5 * math.sqrt(expected_tokens)))
    return max(1, 2 ** round(math.log2(tokens)) // model.context)
