"""The training loop."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..cpu.loss import IGNORED
from ..cpu.shortlist import Shortlist, frequencies_in, shortlist_for
from ..devices import keep_freed_memory, seed_dropout
from ..errors import require
from ..network.stack import Network
from .batches import Examples
from .checkpoint import Standing, load_checkpoint, save_checkpoint, standing_in
from .distributed import ranks
from .gradients import TotalLoss, accumulate_gradients, learner, mean_loss
from .optimizers import Optimizers, rate_factor
from .plan import Plan

VALIDATIONS = 10
VALIDATION_SHARE = 0.002  # of the run's tokens, each time: about 1% of its time in all
REPORT_SECONDS = 0.5
CHECKPOINT_SECONDS = 3  # at least; a large model's are spaced to take CHECKPOINT_SHARE of the time
CHECKPOINT_SHARE = 0.01
SETUP_SHARE = 0.25  # the most of a budget in minutes that can go on compiling, and on all else before the first step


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


class Clock:
    """How much of the budget is spent. Only a budget in minutes lets the time affect that."""

    def __init__(self, plan: Plan, started: float, standing: Standing) -> None:
        self.steps, self.spent_before = plan.steps, standing.spent
        self.started = started - standing.seconds
        self.deadline = self.started + 60 * (plan.minutes or math.inf)
        self.least_training_seconds = (1 - SETUP_SHARE) * (1 - standing.spent) * 60 * (plan.minutes or 0)
        self.first_step_ended = 0.0

    def spent(self, step: int, reserve: float) -> float:
        """After this step, with `reserve` seconds kept back for the last validation."""
        now = time.monotonic()
        if not self.first_step_ended:  # the schedule starts here, so that setting up does not use up the warm-up
            self.first_step_ended = now
            self.deadline = max(self.deadline, now + self.least_training_seconds)
        end = self.deadline - reserve
        if self.steps:
            return step / self.steps
        if now >= end:
            return 1.0
        return self.spent_before + (1 - self.spent_before) * (now - self.first_step_ended) / (
            end - self.first_step_ended
        )

    def seconds_left(self, spent: float) -> float:
        now = time.monotonic()
        if self.steps or spent == 1:
            return (now - self.first_step_ended) * (1 - spent) / (spent - self.spent_before)
        return max(0.0, self.deadline - now)


class Trainer:
    """Trains a copy of a network, and keeps in the original the weights that did best on validation."""

    def __init__(self, best: Network, training: Examples, validation: Examples, plan: Plan) -> None:
        self.best, self.training, self.plan = best, training, plan
        self.network = copy.deepcopy(best).train()
        self.average = copy.deepcopy(best) if plan.training.averaging else self.network
        self.networks = nn.ModuleDict({"latest": self.network, "average": self.average, "best": best})
        self.optimizers, self.standing = Optimizers(self.network, plan.training), Standing()
        self.sample = validation.sample(max(1024, int(VALIDATION_SHARE * plan.expected_tokens)))
        self.validation_seconds = self.checkpoint_seconds = 0.0

    def fit(self, started: float, report: Callable[[Progress], None], checkpoint: Path | None = None) -> None:
        """Train until the budget is spent, from the `checkpoint` file if there is one."""
        keep_freed_memory()
        self.standing = standing_in(checkpoint) if checkpoint else Standing()
        if checkpoint and self.standing.step:
            load_checkpoint(checkpoint, self.networks, self.optimizers)
        elif self.plan.warm_start:  # so that the result is never worse than the parent
            self.validate()
        warning = self.compile() if self.plan.training.compile else ""

        now, total_loss = self.standing, learner(self.network, self.plan)
        clock = Clock(self.plan, started, now)
        reported, saved, losses = 0.0, time.monotonic(), []
        while now.spent < 1:
            losses.append(self.step(total_loss))
            before, now.spent = now.spent, ranks.of_rank_zero(clock.spent(now.step, self.validation_seconds))
            validation_loss = self.validate() if int(now.spent * VALIDATIONS) > int(before * VALIDATIONS) else None

            # Reading a loss waits for the GPU, so it is not done at every step.
            if validation_loss is not None or time.monotonic() - reported > REPORT_SECONDS:
                loss, now.seconds = self.finite(torch.stack(losses).mean()), time.monotonic() - clock.started
                is_due = time.monotonic() - saved > max(CHECKPOINT_SECONDS, self.checkpoint_seconds / CHECKPOINT_SHARE)
                saves = is_due and ranks.rank() == 0 and checkpoint is not None
                if checkpoint and saves:
                    saved = self.save(checkpoint)
                left = clock.seconds_left(now.spent)
                report(Progress(now.step, now.spent, now.seconds, left, loss, validation_loss, saves, warning))
                reported, losses, warning = time.monotonic(), [], ""

    def compile(self) -> str:
        """Compile the network on a trial batch. If the compiler fails, train without it, and return a warning."""
        self.network.compile(dynamic=self.training.shapes_vary)
        batch = self.training.batch(self.standing.step)
        try:
            accumulate_gradients(TotalLoss(self.network, self.plan), batch, self.plan, self.shortlist(batch[-1]))
        except torch._dynamo.exc.TorchDynamoException as error:
            self.network.uncompile()
            return f"Training goes on uncompiled, because compiling failed: {str(error).splitlines()[0]}"
        finally:
            self.network.zero_grad()
        return ""

    def step(self, total_loss: nn.Module) -> Tensor:
        now = self.standing
        seed_dropout(self.plan.device, hash((self.plan.training.seed, now.step, ranks.rank())))
        batch = self.training.batch(now.step)
        loss = accumulate_gradients(total_loss, batch, self.plan, self.shortlist(batch[-1]))
        self.optimizers.step(rate_factor(now.step, now.spent))
        now.step += 1
        if self.plan.training.averaging:
            move_towards(self.average, self.network, share=1 / min(now.step, self.plan.training.averaging))
        return loss

    def shortlist(self, targets: Tensor) -> Shortlist | None:
        if not (self.plan.training.shortlist and targets.is_cpu):
            return None
        random = np.random.default_rng([self.plan.training.seed, self.standing.step])
        return shortlist_for(targets[targets != IGNORED], self.frequencies, random)

    @cached_property
    def frequencies(self) -> Tensor:
        return frequencies_in(self.training.every_target, self.network.vocabulary)

    def validate(self) -> float:
        began, now = time.monotonic(), self.standing
        loss = ranks.of_rank_zero(self.finite(mean_loss(self.average, self.sample, self.plan)))
        now.misses += 1
        if loss < now.best_loss:
            now.best_loss, now.misses = loss, 0
            self.best.load_state_dict(self.average.state_dict())
        if 0 < self.plan.training.patience <= now.misses:
            now.spent = 1.0
        self.validation_seconds = time.monotonic() - began
        return loss

    def save(self, checkpoint: Path) -> float:
        began = time.monotonic()
        save_checkpoint(checkpoint, self.standing, self.networks, self.optimizers)
        self.checkpoint_seconds = time.monotonic() - began
        return time.monotonic()

    def finite(self, loss: Tensor) -> float:
        value, step = loss.item(), self.standing.step
        require(math.isfinite(value), f"The loss was not finite ({value}) by step {step}. Lower learning_rate.")
        return value


@torch.no_grad()
def move_towards(average: Network, network: Network, share: float) -> None:
    for averaged, latest in zip(average.parameters(), network.parameters(), strict=True):
        averaged.lerp_(latest, share)
