"""The training loop."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from .batches import Batch, Examples
from .devices import keep_freed_memory
from .errors import require
from .gpt import GPT, IGNORED
from .optimizers import Optimizers, rate_factor
from .sizing import Plan

VALIDATIONS = 10
VALIDATION_SHARE = 0.004  # of the run's tokens, each time: about 2% of its time in all
REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Progress:
    step: int
    done: float
    """The share of the budget, from 0 to 1."""
    seconds_left: float
    loss: float
    """The mean training loss since the last report, in nats per token."""
    validation_loss: float | None = None


class Clock:
    """How much of the budget is spent. Only a budget in minutes lets the time affect that."""

    def __init__(self, plan: Plan, started: float) -> None:
        self.steps = plan.steps
        self.deadline = started + 60 * (plan.minutes or math.inf)
        self.first_step_ended = time.monotonic()

    def spent(self, step: int, reserve: float) -> float:
        """After this step, with `reserve` seconds kept back for the last validation."""
        now, end = time.monotonic(), self.deadline - reserve
        if step == 1:  # the first step compiles, which must not use up the warm-up
            self.first_step_ended = now
        if self.steps:
            return step / self.steps
        return 1.0 if now >= end else (now - self.first_step_ended) / (end - self.first_step_ended)

    def seconds_left(self, spent: float) -> float:
        now = time.monotonic()
        if self.steps or spent == 1:
            return (now - self.first_step_ended) * (1 - spent) / spent
        return max(0.0, self.deadline - now)


class Validator:
    """Keeps the weights that did best on a fixed sample of the validation split."""

    def __init__(self, examples: Examples, plan: Plan) -> None:
        self.plan = plan
        self.sample = examples.sample(max(4096, int(VALIDATION_SHARE * plan.expected_tokens)))
        self.best_loss, self.misses, self.seconds = math.inf, 0, 0.0
        self.best_weights: dict[str, Tensor] = {}

    def validate(self, network: GPT, step: int) -> float:
        began = time.monotonic()
        loss = _finite(mean_loss(network, self.sample, self.plan), step)
        self.misses += 1
        if loss < self.best_loss:
            self.best_loss, self.misses = loss, 0
            self.best_weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        self.seconds = time.monotonic() - began
        return loss

    @property
    def out_of_patience(self) -> bool:
        return 0 < self.plan.training.patience <= self.misses


def fit(
    network: GPT,
    training: Examples,
    validation: Examples,
    plan: Plan,
    started: float,
    report: Callable[[Progress], None],
) -> dict[str, Tensor]:
    """Train until the budget is spent, and return the weights that did best on validation."""
    keep_freed_memory()
    average = copy.deepcopy(network) if plan.training.averaging else network
    if plan.training.compile:
        # On a CPU, the pattern matcher would swap our attention for the slower fused kernel.
        network.compile(dynamic=False, options={"pattern_matcher": plan.device != "cpu"})
    optimizers, validator = Optimizers(network, plan.training), Validator(validation, plan)
    if plan.warm_start:  # so that the result is never worse than the parent
        validator.validate(network, step=0)

    clock = Clock(plan, started)
    step, spent, validations, reported, losses = 0, 0.0, 0, 0.0, []
    while spent < 1:
        losses.append(accumulate_gradients(network, training.batch(step), plan))
        optimizers.step(rate_factor(step, spent))
        step += 1
        if plan.training.averaging:
            move_towards(average, network, share=1 / min(step, plan.training.averaging))
        spent = clock.spent(step, reserve=validator.seconds)

        validation_loss = None
        if int(spent * VALIDATIONS) > validations:
            validations = int(spent * VALIDATIONS)
            validation_loss = validator.validate(average, step)
            spent = 1.0 if validator.out_of_patience else spent

        # Reading a loss waits for the GPU, so it is not done at every step.
        if validation_loss is not None or time.monotonic() - reported > REPORT_SECONDS:
            loss = _finite(torch.stack(losses).mean(), step)
            report(Progress(step, spent, clock.seconds_left(spent), loss, validation_loss))
            reported, losses = time.monotonic(), []
    return validator.best_weights


@torch.no_grad()
def move_towards(average: GPT, network: GPT, share: float) -> None:
    for averaged, latest in zip(average.parameters(), network.parameters(), strict=True):
        averaged.lerp_(latest, share)


def accumulate_gradients(network: GPT, batch: Batch, plan: Plan) -> Tensor:
    """Backpropagate the batch's mean loss, a piece at a time, and return it."""
    network.train()
    # One divisor for all pieces: a mean of their means would overweight the short ones.
    targets = (batch[-1] != IGNORED).sum()
    shares = []
    for piece in _pieces(batch, plan):
        with _precision(plan):
            share = network.losses(*piece).sum() / targets
        share.backward()
        shares.append(share.detach())
    return torch.stack(shares).sum()


@torch.no_grad()
def mean_loss(network: GPT, batches: list[Batch], plan: Plan) -> Tensor:
    network.eval()
    with _precision(plan), torch.compiler.set_stance("force_eager"):  # too brief to repay compiling
        totals = [network.losses(*piece).sum() for batch in batches for piece in _pieces(batch, plan)]
    return torch.stack(totals).sum() / sum((batch[-1] != IGNORED).sum() for batch in batches)


def _pieces(batch: Batch, plan: Plan) -> list[Batch]:
    return list(zip(*(tensor.chunk(plan.training.accumulation) for tensor in batch), strict=True))


def _precision(plan: Plan) -> torch.autocast:
    """Weights stay in float32. bfloat16 has the same range, so the loss needs no scaling."""
    enabled = plan.training.precision == "bfloat16"
    return torch.autocast(torch.device(plan.device).type, torch.bfloat16, enabled=enabled)


def _finite(loss: Tensor, step: int) -> float:
    value = loss.item()
    require(math.isfinite(value), f"The loss was not finite ({value}) by step {step}. Lower learning_rate.")
    return value
