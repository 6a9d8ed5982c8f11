"""Fill in what a recipe leaves open when it starts from a pretrained model. As in `sizing`, nothing is timed."""

import math
from dataclasses import asdict, replace
from typing import Literal

from ..config import Budget, ModelConfig, TrainingConfig, with_defaults
from ..devices import memory_of, training_flops
from ..errors import require
from ..pretrained.adapters import rank_of
from ..pretrained.network import PretrainedNetwork, Shape
from ..pretrained.preamble import heading_tokens
from ..pretrained.tuning import typical_weight
from .datasets import Dataset, PairDataset
from .plan import VALIDATION_TOKENS, VALIDATIONS, Plan

CHANGEABLE = ("context", "dropout", "steering")
CPU_CONTEXT, GPU_CONTEXT = 128, 512  # of a training window; short ones cost less, and teach as much
LORA_RANK = 32
# AdamW's rates, as a share of a typical weight. That is 0.56 in T5 and 0.19 in SmolLM2, so no one rate suits both.
RELATIVE_RATES = {"lora": 0.004, "full": 0.0007}
RATE_FACTORS = {"adamw": 1, "muon": 4, "sgd": 100}
TRANSLATORS_RATE_FACTOR = 2.5
EAGER_SPEED = 0.7  # as a share of a compiled network's
SHORT_RUN_TOKENS = 1e6  # fewer teach too little to need every layer
FULL_TOKENS_PER_PARAMETER = 0.5  # of new text; with less, adapters hold all that there is to learn
SCORED_SHARE, FEWEST_SCORED = 0.1, 4000  # tokens of the test split, beside those that the run reads
VALIDATED_SHARE = 0.03  # the same for all validations together

# Bytes for each parameter. Full tuning holds the parent, the best and the latest weights, a gradient and two moments.
PARAMETER_BYTES = {"lora": 6, "full": 28}
ACTIVATION_BYTES = 140  # for each token, layer and unit of width
LOGIT_BYTES = 16  # for each token of a batch and each of the vocabulary
OTHER_BYTES = 1.2e9  # the libraries, and a small batch


def tuning_plan(
    dataset: Dataset,
    asked: ModelConfig,
    training: TrainingConfig,
    budget: Budget,
    device: str,
    parent: PretrainedNetwork,
) -> Plan:
    shape, name = parent.shape, parent.base.origin.name
    model = _model(asked, dataset, parent, device)
    training = with_defaults(replace(training, compile=False), label_smoothing=0.0)
    can_shortlist = bool(parent.head.linear)
    require(can_shortlist or not training.shortlist, f"{name} takes no shortlist. Leave that setting out.")
    training = with_defaults(training, shortlist=can_shortlist and device == "cpu" and not training.label_smoothing)

    example = dataset.example_tokens(model)
    tokens = 60 * (budget.minutes or 0) * _speed(shape, training, device) + (budget.epochs or 0) * dataset.corpus_tokens
    batch_size = training.batch_size or _batch_size(example, tokens, _fitting_tokens(shape, training, device), device)
    batch_size = int(min(batch_size, dataset.most_examples))
    tokens = budget.steps * batch_size * example if budget.steps else tokens

    tuning = training.tuning or _tuning(parent, min(tokens, dataset.corpus_tokens), device)
    require_room(name, shape, replace(training, tuning=tuning), device)
    kept_rank = rank_of(parent.model) if tuning == "lora" else 0
    require(
        training.lora_rank in (0, kept_rank) or not kept_rank,
        f"The model to start from has adapters of rank {kept_rank}. Leave lora_rank out of the recipe.",
    )
    optimizer, is_translator = training.optimizer or "adamw", isinstance(dataset, PairDataset)
    rate = RELATIVE_RATES[tuning] * RATE_FACTORS[optimizer] * typical_weight(parent)
    rate *= TRANSLATORS_RATE_FACTOR if is_translator else 1
    training = replace(training, batch_size=batch_size, tuning=tuning, optimizer=optimizer)
    if tuning == "lora":
        training = replace(training, lora_rank=kept_rank or training.lora_rank or LORA_RANK)
        training = with_defaults(training, lora_share=0.5 if tokens < SHORT_RUN_TOKENS and not is_translator else 1.0)
    return Plan(
        model=model,
        training=with_defaults(training, learning_rate=float(f"{rate:.1e}"), weight_decay=0.0),
        device=device,
        minutes=budget.minutes,
        steps=math.ceil(tokens / batch_size / example) if budget.epochs else budget.steps,
        expected_tokens=int(tokens),
        warm_start=True,
        left_out=dataset.too_long(model),
        pretrained=name,
        validations=int(min(VALIDATIONS, max(1, VALIDATED_SHARE * tokens / VALIDATION_TOKENS))),
        scored_tokens=int(max(FEWEST_SCORED, SCORED_SHARE * tokens)),
    )


def require_room(name: str, shape: Shape, training: TrainingConfig, device: str) -> None:
    """Refuse a model that cannot be tuned here, and say what could."""
    memory, tuning = memory_of(device), training.tuning or "lora"
    needed = _bytes(shape, tuning)
    largest = max(0, shape.parameters * (memory - OTHER_BYTES) / (needed - OTHER_BYTES))
    remedy = "Set tuning to lora, or name" if _bytes(shape, "lora") <= memory else "Name"
    require(
        needed <= memory,
        f"{name} has {shape.parameters / 1e6:,.0f} million parameters. With tuning={tuning} it needs about "
        f"{needed / 1e9:,.1f} GB, and {device} has {memory / 1e9:,.1f}. "
        f"{remedy} a model of up to {largest / 1e6:,.0f} million, or train where there is more memory.",
    )


def _bytes(shape: Shape, tuning: str) -> float:
    return OTHER_BYTES + shape.parameters * PARAMETER_BYTES[tuning]


def _has_room_for_full(shape: Shape, device: str) -> bool:
    return _bytes(shape, "full") <= 0.7 * memory_of(device)


def _fitting_tokens(shape: Shape, training: TrainingConfig, device: str) -> float:
    """In a batch, with half of the memory that the weights leave."""
    heaviest = training.tuning or ("full" if _has_room_for_full(shape, device) else "lora")
    each = ACTIVATION_BYTES * shape.layers * shape.width + LOGIT_BYTES * shape.vocabulary
    return (memory_of(device) - _bytes(shape, heaviest)) / 2 / each * training.accumulation


def _tuning(parent: PretrainedNetwork, new_tokens: float, device: str) -> Literal["lora", "full"]:
    has_much_to_learn = new_tokens >= FULL_TOKENS_PER_PARAMETER * parent.shape.parameters
    return (
        "full"
        if _has_room_for_full(parent.shape, device) and has_much_to_learn and not rank_of(parent.model)
        else "lora"
    )


def _model(asked: ModelConfig, dataset: Dataset, parent: PretrainedNetwork, device: str) -> ModelConfig:
    """Its context is that of a training window. The model goes on reading as much as it could."""
    name, unset = parent.base.origin.name, asdict(ModelConfig())
    for setting, value in asdict(asked).items():
        is_free = setting in CHANGEABLE or value == unset[setting]
        require(is_free, f"{name} has a design and a size of its own. Leave {setting} out of the recipe.")
    positions = parent.shape.positions
    require(asked.context <= positions, f"{name} learnt {positions} positions, so context can be no more.")
    longest = min(parent.longest, positions - (heading_tokens(positions) + 1 if asked.steering else 0))
    usual = replace(asked, context=asked.context or (CPU_CONTEXT if device == "cpu" else GPU_CONTEXT))
    context = dataset.completed(usual, asked).context if isinstance(dataset, PairDataset) else usual.context
    return with_defaults(replace(asked, context=min(context, longest)), dropout=0.0)


def _speed(shape: Shape, training: TrainingConfig, device: str) -> float:
    """Target tokens a second. A frozen weight costs a token two operations forwards, and up to two more backwards."""
    flops = EAGER_SPEED * training_flops(device, training.precision == "bfloat16", shape.width)
    weights = shape.parameters - (0.85 * shape.table_parameters if training.shortlist else 0)
    return flops / (3.5 * weights) * training.hosts * (1 if device == "cpu" else training.processes)


def _batch_size(example_tokens: float, expected_tokens: float, fitting_tokens: float, device: str) -> int:
    smallest = 256 if device == "cpu" else 4096
    tokens = min(8 * smallest, max(smallest, math.sqrt(expected_tokens)), fitting_tokens)
    return max(1, int(tokens // example_tokens))
