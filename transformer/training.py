"""Train a language model from a token folder: the one entry point."""

import time
from collections.abc import Callable

import torch

from .batches import Windows
from .gpt import GPT
from .labels import Labels
from .language_model import LanguageModel
from .loop import Progress, fit
from .sizing import Plan
from .token_folder import TokenFolder


def train(
    tokens: TokenFolder,
    plan: Plan,
    parent: LanguageModel | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
    started: float | None = None,
) -> LanguageModel:
    """Start from `parent`'s weights, if given. A budget in minutes counts from `started`, a `time.monotonic()`."""
    started = started or time.monotonic()
    torch.manual_seed(plan.training.seed)
    tokenizer, training, validation = tokens.tokenizer(), tokens.stream("train"), tokens.stream("validation")
    labels = parent.labels if parent else Labels()
    if plan.model.steering:
        labels = labels.including(training.documents)

    network = GPT(plan.model, tokenizer.size, len(labels.known))
    if parent:
        inherit(network, parent.network)
    examples, held_out = Windows(training, labels, plan), Windows(validation, labels, plan)
    weights = fit(network.to(plan.device), examples, held_out, plan, started, report)

    best = GPT(plan.model, tokenizer.size, len(labels.known))  # a network that was never compiled
    best.load_state_dict(weights)
    return LanguageModel(best.to(plan.device).eval(), tokenizer, labels, parent.pretraining if parent else "")


@torch.no_grad()
def inherit(network: GPT, parent: GPT) -> None:
    """Copy the parent's weights. A table may have gained rows for new labels, or lost some with the context."""
    ours = network.state_dict()
    for name, theirs in parent.state_dict().items():
        rows = min(len(theirs), len(ours[name]))
        ours[name][:rows] = theirs[:rows]

    if network.config.tied and network.config.positions == "learned":
        # GPT-2's logits all lie near -100, where bfloat16 is too coarse to train on. Moving the mean
        # token into the positions centres them, and changes neither any input nor any probability.
        mean = ours["embedding.tokens.weight"].mean(dim=0)
        ours["embedding.tokens.weight"] -= mean
        ours["embedding.positions"] += mean
