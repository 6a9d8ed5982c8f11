"""Fill in the settings that a recipe leaves open, from the budget, the device and the corpus.

It is all arithmetic. Nothing is timed, so the same request on the same machine gets the same plan.
"""

import math
from dataclasses import asdict, replace
from typing import Literal, NamedTuple

import torch

from ..config import Budget, ModelConfig, TrainingConfig, with_defaults
from ..cpu.shortlist import TYPICAL_SHORTLIST
from ..devices import can_compile, choose_device, gains_from_bfloat16, training_flops
from ..errors import require
from ..models import AnyModel
from ..network.stack import Transformer
from ..pretrained.network import PretrainedNetwork
from .datasets import Dataset, Tokens, dataset_of
from .plan import Plan
from .tuning_plan import tuning_plan


class Shape(NamedTuple):
    width: int
    layers: int
    cpu_context: int


# From small to large. On a short budget, wide and shallow beats narrow and deep.
SHAPES = (
    Shape(width=64, layers=1, cpu_context=32),
    Shape(width=96, layers=1, cpu_context=64),
    Shape(width=96, layers=2, cpu_context=64),
    Shape(width=128, layers=2, cpu_context=128),
    Shape(width=128, layers=3, cpu_context=128),
    Shape(width=128, layers=4, cpu_context=128),
    Shape(width=192, layers=3, cpu_context=128),
    Shape(width=192, layers=4, cpu_context=128),
    Shape(width=256, layers=4, cpu_context=128),
    Shape(width=256, layers=6, cpu_context=128),
    Shape(width=384, layers=6, cpu_context=256),
    Shape(width=512, layers=8, cpu_context=256),
    Shape(width=768, layers=12, cpu_context=512),
)
GPU_CONTEXT = 512
MEMORY_EPOCHS = 1.6  # weight decay must not wipe out what an epoch taught any faster than this
EAGER_SPEEDS = {"float32": 0.85, "bfloat16": 0.65}  # as a share of the compiled speed
LEARNING_RATES = {"muon": 0.02, "adamw": 0.004, "sgd": 0.2}


def plan_training(
    tokens: Tokens,
    model: ModelConfig,
    training: TrainingConfig,
    budget: Budget,
    device: str = "auto",
    parent: AnyModel | None = None,
) -> Plan:
    """The plan with the largest network that the budget and the corpus give enough tokens to train."""
    device, dataset = choose_device(device), dataset_of(tokens)
    require(
        not training.compile or can_compile(device), "compile needs Linux, g++ and Python's headers. Set it to false."
    )
    if device != "cpu" and training.processes > 1:
        choose_device(f"cuda:{training.processes - 1}")
    training, inherited = replace(training, precision=_precision(training, device)), parent and parent.network
    if isinstance(inherited, PretrainedNetwork):
        return tuning_plan(dataset, model, training, budget, device, inherited)
    require(
        training.tuning != "lora" and not (training.lora_rank or training.lora_share),
        "LoRA is for a pretrained model. Set start_from to one, such as hf:HuggingFaceTB/SmolLM2-135M.",
    )
    training = replace(training, tuning=None)  # every weight of our own networks is trained
    model, training = _inherited(model, inherited) if inherited else model, _optimizer(training, parent)
    is_slow_head = device == "cpu" and dataset.vocabulary > TYPICAL_SHORTLIST
    training = with_defaults(training, shortlist=is_slow_head and not (parent and parent.pretraining))

    networks = [
        dataset.completed(shaped(model, width, layers, context if device == "cpu" else GPU_CONTEXT), model)
        for width, layers, context in SHAPES
        if not model.width or width <= max(64, 1.5 * model.width)  # a given width gets a depth to suit
    ]
    plans = [_plan(each, training, budget, device, dataset, warm_start=bool(parent)) for each in networks]
    return next((plan for plan in reversed(plans) if _has_enough_data(plan, dataset)), plans[0])


def _has_enough_data(plan: Plan, dataset: Dataset) -> bool:
    weights = dataset.weights(plan.model, bool(plan.training.shortlist))
    has_time = plan.expected_tokens >= dataset.tokens_per_weight * weights
    return has_time and weights <= dataset.most_weights_per_token * dataset.corpus_tokens


def moved(plan: Plan, asked: TrainingConfig, device: str) -> Plan:
    """The plan of a run that goes on, perhaps on another machine. What depends on the hardware is chosen again."""
    device, training = choose_device(device), plan.training
    processes = training.processes
    if device.startswith("cuda"):
        processes = min(processes, torch.cuda.device_count())
    elif device != plan.device:  # there was one for each GPU
        processes = 1
    compiles = training.compile and can_compile(device)
    training = replace(training, precision=_precision(asked, device), processes=processes, compile=compiles)
    return replace(plan, device=device, training=training)


def _precision(asked: TrainingConfig, device: str) -> Literal["float32", "bfloat16"]:
    if asked.precision != "auto":
        return asked.precision
    return "bfloat16" if gains_from_bfloat16(device) else "float32"


def _plan(
    model: ModelConfig, training: TrainingConfig, budget: Budget, device: str, dataset: Dataset, warm_start: bool
) -> Plan:
    corpus, example = dataset.corpus_tokens, dataset.example_tokens(model)
    speed = training_flops(device, training.precision == "bfloat16", model.width)
    speed /= 6 * dataset.weights(model, bool(training.shortlist))
    speed *= training.hosts * (1 if device == "cpu" else training.processes)  # on a CPU, processes share the cores
    tokens = 60 * budget.minutes * speed if budget.minutes else (budget.epochs or 0) * corpus
    batch_size = int(min(training.batch_size or _batch_size(example, tokens, device), dataset.most_examples))
    if budget.steps:
        tokens = budget.steps * batch_size * example

    repays_compiling = tokens / speed * (1 - EAGER_SPEEDS[training.precision]) > dataset.compile_seconds
    training = with_defaults(training, compile=repays_compiling and can_compile(device))
    if budget.minutes and not training.compile:
        tokens *= EAGER_SPEEDS[training.precision]

    rule = next(each for each in dataset.regularization if tokens / corpus < each.below_epochs)
    steps, steps_in_epoch = tokens / batch_size / example, corpus / batch_size / example
    weight_decay = round(min(rule.weight_decay, 1 / (MEMORY_EPOCHS * steps_in_epoch * LEARNING_RATES["muon"])), 3)
    bigrams = int(min(32_768, dataset.vocabulary**2, min(tokens, corpus) / 100))
    return Plan(
        model=with_defaults(
            model, dropout=rule.dropout, bigrams=bigrams if rule.bigrams and model.design.bigrams else 0
        ),
        training=with_defaults(
            replace(training, batch_size=batch_size),
            learning_rate=_learning_rate(training.optimizer or "muon", steps / dataset.short_run_steps),
            weight_decay=weight_decay,
            label_smoothing=dataset.label_smoothing,
        ),
        device=device,
        minutes=budget.minutes,
        steps=math.ceil(steps) if budget.epochs else budget.steps,
        expected_tokens=int(tokens),
        warm_start=warm_start,
        left_out=dataset.too_long(model),
    )


def shaped(asked: ModelConfig, width: int, layers: int, context: int) -> ModelConfig:
    """`asked`, with these sizes where it names none, and the other sizes to match."""
    multiple = 2 * (asked.heads or 1)
    width = asked.width or math.ceil(width / multiple) * multiple
    # At least two heads, about 64 wide, or as near as divides the width into even parts.
    heads = next(count for count in range(max(2, round(width / 64)), 0, -1) if width % (2 * count) == 0)
    return replace(
        asked,
        width=width,
        layers=asked.layers or layers,
        heads=asked.heads or heads,
        feed_forward=asked.feed_forward or (2 if asked.design.is_gated else 3) * width,  # as many weights either way
        context=asked.context or context,
    )


def _inherited(asked: ModelConfig, parent: Transformer) -> ModelConfig:
    """The parent's network. Only what leaves its weights meaningful may change."""
    theirs, unset = parent.config, asdict(ModelConfig())
    changes = {name: value for name, value in asdict(asked).items() if value != unset[name]}
    for name in changes.keys() - {"context", "dropout", "steering"}:
        had = getattr(theirs, name)
        require(changes[name] == had, f"The model to start from has {name} {had}. Leave {name} out of the recipe.")
    require(
        theirs.design.positions != "learned" or asked.context <= theirs.context,
        f"The model to start from learnt {theirs.context} positions, so context can be no more.",
    )
    return replace(replace(theirs, dropout=None), **changes)


def _optimizer(asked: TrainingConfig, parent: AnyModel | None) -> TrainingConfig:
    optimizer = asked.optimizer or ("adamw" if parent and parent.pretraining else "muon")
    # The more that the weights already know, the smaller the steps that keep it.
    rate = LEARNING_RATES[optimizer] / (40 if parent.pretraining else 3) if parent else None
    return with_defaults(asked, optimizer=optimizer, learning_rate=rate)


def _learning_rate(optimizer: str, length: float) -> float:
    """Muon's steps are bounded, so a short run can make up for their number by their size."""
    factor = min(4.0, max(1.0, 1 / math.sqrt(length))) if optimizer == "muon" else 1
    return round(LEARNING_RATES[optimizer] * factor, 3)


def _batch_size(example_tokens: float, expected_tokens: float, device: str) -> int:
    smallest = 2048 if device == "cpu" else 8192
    tokens = min(8 * smallest, max(smallest, math.sqrt(expected_tokens)))
    return max(1, int(2 ** round(math.log2(tokens)) // example_tokens))
