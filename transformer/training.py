"""The training loop."""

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

    def spent(self, step: int) -> float:
        now = time.monotonic()
        if step <= 1:  # the first step compiles, which must not use up the warm-up
            self.first_step_ended = now
        if self.steps:
            return step / self.steps
        if step and now >= self.deadline:
            return 1.0
        return (now - self.first_step_ended) / (self.deadline - self.first_step_ended)

    def seconds_left(self, spent: float) -> float:
        now = time.monotonic()
        if self.steps:
            return (now - self.first_step_ended) * (1 - spent) / spent
        return max(0.0, self.deadline - now)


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
    if plan.training.compile:
        # On a CPU, the pattern matcher would swap our attention for the slower fused kernel.
        network.compile(dynamic=False, options={"pattern_matcher": plan.device != "cpu"})
    optimizers = Optimizers(network, plan.training)
    sample = validation.sample(max(4096, int(VALIDATION_SHARE * plan.expected_tokens)))
    clock = Clock(plan, started)

    best_loss, best_weights = math.inf, {}
    step, spent, validated, reported, losses = 0, 0.0, 0, 0.0, []
    while spent < 1:
        losses.append(accumulate_gradients(network, training.batch(step), plan))
        optimizers.step(rate_factor(step, spent))
        step += 1
        spent = clock.spent(step)

        validation_loss = None
        if int(spent * VALIDATIONS) > validated:
            validated = int(spent * VALIDATIONS)
            validating_since = time.monotonic()
            validation_loss = _finite(mean_loss(network, sample, plan), step)
            if validation_loss < best_loss:
                best_loss = validation_loss
                best_weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            if validated == 1:  # leave time for the last one
                clock.deadline -= time.monotonic() - validating_since

        # Reading a loss waits for the GPU, so it is not done at every step.
        if validation_loss is not None or time.monotonic() - reported > REPORT_SECONDS:
            loss = _finite(torch.stack(losses).mean(), step)
            report(Progress(step, spent, clock.seconds_left(spent), loss, validation_loss))
            reported, losses = time.monotonic(), []
    return best_weights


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
