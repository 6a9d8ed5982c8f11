"""All that a stopped run needs to go on as if it had not stopped, in one file."""

import json
import os
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..errors import DamagedError, require
from ..formats.weights import stored_name
from .optimizers import Optimizers

FORMAT = 1


@dataclass
class TrainingState:
    """How far a run has come. Its next batch and its random numbers follow from the step."""

    step: int = 0
    spent: float = 0.0
    """The share of the budget, which sets the learning rate."""
    seconds: float = 0.0
    best_loss: float = float("inf")
    misses: int = 0
    """Validations since the best."""
    kept_start: bool = False
    """Whether the best weights are still those that it started from."""


def save_checkpoint(path: Path, state: TrainingState, networks: nn.Module, optimizers: Optimizers) -> None:
    """The file is replaced whole, or not at all."""
    tensors = {stored_name(name): each.detach() for name, each in _trainable(networks)} | optimizers.state()
    tensors = {name: tensor.cpu() for name, tensor in tensors.items()}
    metadata = {"format": str(FORMAT), "standing": json.dumps(asdict(state))}
    partial = path.with_name(f".partial-{path.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        save_file(tensors, partial, metadata | {"crc32": _checksum(tensors, metadata["standing"])})
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        partial.replace(path)
    except SafetensorError as error:
        raise OSError(f"Could not write {path}: {error}") from None
    finally:
        partial.unlink(missing_ok=True)


@torch.no_grad()
def load_checkpoint(path: Path, networks: nn.Module, optimizers: Optimizers) -> None:
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}  # the file will be replaced
    for name, parameter in _trainable(networks):
        parameter.copy_(tensors.pop(stored_name(name)))
    optimizers.restore(tensors)


def read_state(path: Path) -> TrainingState:
    """The start, if there is no checkpoint. One that is damaged is refused."""
    if not path.exists():
        return TrainingState()
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
        require(int(metadata["format"]) <= FORMAT, f"A newer Hustings wrote {path}. Upgrade to go on with it.")
        if "crc32" not in metadata or metadata["crc32"] == _checksum(load_file(path), metadata["standing"]):
            return TrainingState(**json.loads(metadata["standing"]))
    except (SafetensorError, KeyError):
        pass
    raise DamagedError(f"The checkpoint {path} is damaged.", "Delete it to train from the start.")


def _trainable(networks: nn.Module) -> list[tuple[str, nn.Parameter]]:
    """Frozen weights come from the parent again."""
    return [(name, parameter) for name, parameter in networks.named_parameters() if parameter.requires_grad]


def _checksum(tensors: dict[str, Tensor], state: str) -> str:
    total = zlib.crc32(state.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, zlib.crc32(name.encode(), total))
    return str(total)
