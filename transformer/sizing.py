"""Fill in the settings that a recipe leaves open, from the budget, the device and the corpus.

It is all arithmetic. Nothing is timed, so the same request on the same machine gets the same plan.
"""

import math
from dataclasses import asdict, replace
from typing import Any, TypeVar

from .config import Budget, ModelConfig, TrainingConfig
from .devices import can_compile, choose_device, gains_from_bfloat16, training_flops
from .errors import require
from .models import Model
from .objectives import Objective, Tokens, objective_of
from .plan import Plan

WIDTHS_AND_LAYERS = (
    *((64, 2), (96, 2), (128, 2), (128, 3)),  # on a short budget, wide and shallow beats narrow and deep
    *((192, 3), (192, 4), (256, 4), (256, 6), (384, 6), (512, 8), (768, 12)),
)
MOST_EPOCHS = 20  # more passes over a corpus do not feed a larger model
EAGER_SPEED = 0.65  # as a share of the compiled speed
LEARNING_RATES = {"muon": 0.02, "adamw": 0.004, "sgd": 0.2}

Config = TypeVar("Config", ModelConfig, TrainingConfig)


def plan_training(
    tokens: Tokens,
    model: ModelConfig,
    training: TrainingConfig,
    budget: Budget,
    device: str = "auto",
    parent: Model | None = None,
) -> Plan:
    """The plan with the largest network that the budget and the corpus can feed."""
    device, objective = choose_device(device), objective_of(tokens)
    require(
        not training.compile or can_compile(device), "compile needs Linux, g++ and Python's headers. Set it to false."
    )
    if device != "cpu" and training.processes > 1:
        choose_device(f"cuda:{training.processes - 1}")
    model, training = _inherited(model, parent) if parent else model, _optimizer(training, parent)
    if training.precision == "auto":
        training = replace(training, precision="bfloat16" if gains_from_bfloat16(device) else "float32")

    networks = [
        objective.completed(shaped(model, *size, device), model)
        for size in WIDTHS_AND_LAYERS
        if not model.width or size[0] <= max(64, 1.5 * model.width)  # a given width gets a depth to suit
    ]
    plans = [_plan(each, training, budget, device, objective, warm_start=bool(parent)) for each in networks]
    fed = [
        plan
        for plan in plans
        if min(plan.expected_tokens, MOST_EPOCHS * objective.corpus_tokens)
        >= objective.tokens_per_weight * objective.weights(plan.model)
    ]
    return fed[-1] if fed else plans[0]


def moved(plan: Plan, device: str) -> Plan:
    """The plan of a run that goes on, perhaps on another machine."""
    device = choose_device(device)
    training = replace(plan.training, compile=plan.training.compile and can_compile(device))
    return replace(plan, device=device, training=training)


def _plan(
    model: ModelConfig, training: TrainingConfig, budget: Budget, device: str, objective: Objective, warm_start: bool
) -> Plan:
    corpus, example = objective.corpus_tokens, objective.example_tokens(model)
    speed = training_flops(device, training.precision == "bfloat16") / (6 * objective.weights(model))
    speed *= training.hosts * (1 if device == "cpu" else training.processes)  # on a CPU, processes share the cores
    tokens = 60 * budget.minutes * speed if budget.minutes else (budget.epochs or 0) * corpus
    batch_size = int(min(training.batch_size or _batch_size(example, tokens, device), objective.most_examples))
    if budget.steps:
        tokens = budget.steps * batch_size * example

    repays_compiling = tokens / speed * (1 - EAGER_SPEED) > objective.compile_seconds
    training = _defaults(training, compile=repays_compiling and can_compile(device))
    if budget.minutes and not training.compile:
        tokens *= EAGER_SPEED

    dropout, weight_decay, has_bigrams = next(row[1:] for row in objective.restraints if tokens / corpus < row[0])
    bigrams = int(min(32_768, objective.vocabulary**2, min(tokens, corpus) / 100))
    return Plan(
        model=_defaults(model, dropout=dropout, bigrams=bigrams if has_bigrams and not model.classic else 0),
        training=_defaults(
            replace(training, batch_size=batch_size),
            weight_decay=weight_decay,
            label_smoothing=objective.label_smoothing,
        ),
        device=device,
        minutes=budget.minutes,
        steps=math.ceil(tokens / batch_size / example) if budget.epochs else budget.steps,
        expected_tokens=int(tokens),
        warm_start=warm_start,
        left_out=objective.too_long(model),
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


def _inherited(asked: ModelConfig, parent: Model) -> ModelConfig:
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


def _optimizer(asked: TrainingConfig, parent: Model | None) -> TrainingConfig:
    optimizer = asked.optimizer or ("adamw" if parent and parent.pretraining else "muon")
    # The more that the weights already know, the smaller the steps that keep it.
    caution = 1 if parent is None else 40 if parent.pretraining else 3
    return _defaults(asked, optimizer=optimizer, learning_rate=LEARNING_RATES[optimizer] / caution)


def _defaults(config: Config, **values: Any) -> Config:
    """Fill in the settings that are None."""
    return replace(config, **{name: value for name, value in values.items() if getattr(config, name) is None})


def _batch_size(example_tokens: float, expected_tokens: float, device: str) -> int:
    smallest = 2048 if device == "cpu" else 8192
    tokens = min(8 * smallest, max(smallest, 1.5 * math.sqrt(expected_tokens)))
    return max(1, int(2 ** round(math.log2(tokens)) // example_tokens))
