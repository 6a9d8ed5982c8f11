"""How much of a run's budget is spent. Only a budget in minutes lets the time affect that."""

import math
import time

from .checkpoint import TrainingState
from .plan import Plan

SETUP_SHARE = 0.25  # the most of a budget in minutes that can go on compiling, and on all else before the first step


class Clock:
    def __init__(self, plan: Plan, started: float, state: TrainingState) -> None:
        self.steps, self.spent_before = plan.steps, state.spent
        self.started = started - state.seconds
        self.deadline = self.started + 60 * (plan.minutes or math.inf)
        self.least_training_seconds = (1 - SETUP_SHARE) * (1 - state.spent) * 60 * (plan.minutes or 0)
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
        share_of_the_rest = (now - self.first_step_ended) / (end - self.first_step_ended)
        return self.spent_before + (1 - self.spent_before) * share_of_the_rest

    def seconds_left(self, spent: float) -> float:
        now = time.monotonic()
        if self.steps or spent == 1:
            return (now - self.first_step_ended) * (1 - spent) / (spent - self.spent_before)
        return max(0.0, self.deadline - now)
