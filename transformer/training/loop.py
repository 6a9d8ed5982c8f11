"""The training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from ..cpu.allocator import keep_freed_memory
from ..cpu.layers import use_fast_layers
from ..cpu.shortlisting import shortlister_for
from ..devices import seed_dropout
from ..errors import require
from ..pretrained.tuning import keep_frozen_in_bfloat16
from ..protocol import Batch, Network
from .batches import Examples
from .checkpoint import TrainingState, load_checkpoint, read_state, save_checkpoint
from .clock import Clock
from .compiling import compile_network
from .distributed import ranks
from .gradients import TotalLoss, accumulate_gradients, for_all_ranks, mean_loss
from .optimizers import Optimizers, rate_factor
from .plan import VALIDATION_TOKENS, Plan

VALIDATION_SHARE = 0.002  # of the run's tokens, each time: about 1% of its time in all
REPORT_SECONDS = 0.5
CHECKPOINT_SECONDS = 3  # at least; a large model's are spaced to take CHECKPOINT_SHARE of the time
CHECKPOINT_SHARE = 0.01


@dataclass(frozen=True)
class Progress:
    step: int
    done: float
    """The share of the budget, from 0 to 1."""
    seconds: float
    """Spent so far, with any before the run was stopped."""
    seconds_left: float
    loss: float
    """The mean training loss since the last report, in nats per token."""
    validation_loss: float | None = None
    has_checkpoint: bool = False
    """Whether one was written at this step."""
    warning: str = ""


class Trainer:
    """Trains a copy of a network, and keeps in the original the weights that did best on validation."""

    def __init__(self, best: Network, training: Examples, validation: Examples, plan: Plan) -> None:
        self.best, self.training, self.plan = best, training, plan
        self.network, self.shortlister = best.copy(), None
        if plan.training.precision == "bfloat16":
            keep_frozen_in_bfloat16(self.network)
        if plan.device == "cpu":
            keep_freed_memory()
            use_fast_layers(self.network)
            if plan.training.shortlist:
                self.shortlister = shortlister_for(self.network, training.every_target, plan.training.seed)
        self.average = self.network.copy() if plan.training.averaging else self.network
        self.network.train()
        self.networks = nn.ModuleDict({"latest": self.network, "average": self.average, "best": best})
        self.optimizers, self.state = Optimizers(self.network, plan.training), TrainingState()
        self.sample = validation.sample(max(VALIDATION_TOKENS, int(VALIDATION_SHARE * plan.expected_tokens)))
        self.validation_seconds = self.checkpoint_seconds = 0.0

    def fit(self, started: float, report: Callable[[Progress], None], checkpoint: Path | None = None) -> None:
        """Train until the budget is spent, from the `checkpoint` file if there is one."""
        self.state = read_state(checkpoint) if checkpoint else TrainingState()
        if checkpoint and self.state.step:
            load_checkpoint(checkpoint, self.networks, self.optimizers)
        elif self.plan.warm_start:  # so that the result is never worse than the parent
            self.validate()
        warning = self.compile() if self.plan.training.compile else ""

        state, total_loss = self.state, for_all_ranks(self.network, self.plan)
        clock = Clock(self.plan, started, state)
        reported, saved, losses = 0.0, time.monotonic(), []
        while state.spent < 1:
            losses.append(self.step(total_loss))
            before, state.spent = state.spent, ranks.of_rank_zero(clock.spent(state.step, self.validation_seconds))
            validates = int(state.spent * self.plan.validations) > int(before * self.plan.validations)
            validation_loss = self.validate() if validates else None

            # Reading a loss waits for the GPU, so it is not done at every step.
            if validation_loss is not None or time.monotonic() - reported > REPORT_SECONDS:
                loss, state.seconds = self.finite(torch.stack(losses).mean()), time.monotonic() - clock.started
                is_due = time.monotonic() - saved > max(CHECKPOINT_SECONDS, self.checkpoint_seconds / CHECKPOINT_SHARE)
                saves = is_due and ranks.rank() == 0 and checkpoint is not None
                if checkpoint and saves:
                    saved = self.save(checkpoint)
                left = clock.seconds_left(state.spent)
                report(Progress(state.step, state.spent, state.seconds, left, loss, validation_loss, saves, warning))
                reported, losses, warning = time.monotonic(), [], ""

    def compile(self) -> str:
        def trial_step() -> None:
            accumulate_gradients(TotalLoss(self.network, self.plan), self.next_batch(), self.plan)

        return compile_network(self.network, self.training.shapes_vary, trial_step)

    def step(self, total_loss: nn.Module) -> Tensor:
        state = self.state
        seed_dropout(self.plan.device, hash((self.plan.training.seed, state.step, ranks.rank())))
        loss = accumulate_gradients(total_loss, self.next_batch(), self.plan)
        self.optimizers.step(rate_factor(state.step, state.spent))
        state.step += 1
        if self.plan.training.averaging:
            move_towards(self.average, self.network, share=1 / min(state.step, self.plan.training.averaging))
        return loss

    def next_batch(self) -> Batch:
        batch = self.training.batch(self.state.step)
        if self.shortlister:
            self.shortlister(batch[-1], self.state.step)
        return batch

    def validate(self) -> float:
        began, state = time.monotonic(), self.state
        loss = ranks.of_rank_zero(self.finite(mean_loss(self.average, self.sample, self.plan)))
        state.misses += 1
        if loss < state.best_loss:
            state.best_loss, state.misses, state.kept_start = loss, 0, not state.step
            move_towards(self.best, self.average, share=1)
        if 0 < self.plan.training.patience <= state.misses:
            state.spent = 1.0
        self.validation_seconds = time.monotonic() - began
        return loss

    def save(self, checkpoint: Path) -> float:
        began = time.monotonic()
        save_checkpoint(checkpoint, self.state, self.networks, self.optimizers)
        self.checkpoint_seconds = time.monotonic() - began
        return time.monotonic()

    def finite(self, loss: Tensor) -> float:
        value, step = loss.item(), self.state.step
        require(math.isfinite(value), f"The loss was not finite ({value}) by step {step}. Lower learning_rate.")
        return value


@torch.no_grad()
def move_towards(average: Network, network: Network, share: float) -> None:
    for averaged, latest in zip(average.trainable().values(), network.trainable().values(), strict=True):
        averaged.lerp_(latest, share)
