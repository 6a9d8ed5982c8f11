"""Train a model from a token folder: the one entry point."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from ..config import TrainingConfig
from ..devices import choose_device, explaining_full_memory
from ..hub import Repository, is_repository
from ..models import AnyModel, load, load_repository
from ..pretrained.loading import shape_of
from ..pretrained.network import PretrainedNetwork
from ..protocol import Network
from .datasets import Tokens, dataset_of
from .distributed import ranks
from .distributed.launch import train_on_ranks
from .loop import Progress, Trainer
from .plan import Plan
from .tuning_plan import require_room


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
        network = model.network
        if parent and not plan.pretrained:
            inherit(network, parent.network)
        trainer = Trainer(network.to(plan.device).eval(), training, validation, plan)
        trainer.fit(started, report, checkpoint)
    if isinstance(network, PretrainedNetwork):
        if parent and trainer.state.kept_start:  # nor may it take speakers and years that it never learnt
            parent.network.to(plan.device)
            return parent
        network.base = replace(network.base, is_tuned=True)
    return model


def load_parent(name: str, training: TrainingConfig, device: str, languages: tuple[str, str]) -> AnyModel:
    """The model to start from. A pretrained one that cannot be tuned on the device is refused before the download."""
    if not is_repository(name):
        return load(name, "cpu")
    repository = Repository.open(name)
    require_room(repository.origin.name, shape_of(repository), training, choose_device(device))
    return load_repository(repository, "cpu", languages, will_learn=True)


@torch.no_grad()
def inherit(network: Network, parent: Network) -> None:
    """Copy the parent's weights. A table may have gained rows for new labels, or lost some with the context."""
    ours = network.state_dict()
    for name, theirs in parent.state_dict().items():
        rows = min(len(theirs), len(ours[name]))
        ours[name][:rows] = theirs[:rows]
