"""Train a model from a token folder: the one entry point."""

import time
from collections.abc import Callable
from pathlib import Path

import torch

from ..devices import explaining_full_memory
from ..models import AnyModel
from ..network.gpt import GPT
from ..protocol import Network
from .datasets import Tokens, dataset_of
from .distributed import ranks
from .distributed.launch import train_on_ranks
from .loop import Progress, Trainer
from .plan import Plan


def train(
    tokens: Tokens,
    plan: Plan,
    parent: AnyModel | None = None,
    report: Callable[[Progress], None] = lambda progress: None,
    started: float | None = None,
    checkpoint: Path | None = None,
) -> AnyModel:
    """Start from `parent`'s weights, if given. A budget in minutes counts from `started`, a `time.monotonic()`.

    The run is saved to the file `checkpoint` every few seconds, and goes on from there if it exists.
    """
    started = started or time.monotonic()
    if plan.training.processes * plan.training.hosts > 1 and not ranks.is_distributed():
        return train_on_ranks(tokens.path, plan, parent, report, started, checkpoint)

    torch.manual_seed(plan.training.seed)
    with explaining_full_memory(plan.training.batch_size):
        model, training, validation = dataset_of(tokens).start(plan, parent)
        if parent:
            inherit(model.network, parent.network)
        Trainer(model.network.to(plan.device).eval(), training, validation, plan).fit(started, report, checkpoint)
    return model


@torch.no_grad()
def inherit(network: Network, parent: Network) -> None:
    """Copy the parent's weights. A table may have gained rows for new labels, or lost some with the context."""
    ours = network.state_dict()
    for name, theirs in parent.state_dict().items():
        rows = min(len(theirs), len(ours[name]))
        ours[name][:rows] = theirs[:rows]

    if isinstance(network, GPT) and network.config.design.tied and network.config.design.positions == "learned":
        # GPT-2's logits all lie near -100, where bfloat16 is too coarse to train on. Moving the mean
        # token into the positions centres them, and changes neither any input nor any probability.
        mean = ours["embedding.tokens.weight"].mean(dim=0)
        ours["embedding.tokens.weight"] -= mean
        ours["embedding.positions"] += mean
