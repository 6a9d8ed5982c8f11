"""A network's weights as safetensors."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from ..errors import require

# Files keep the names that their format gave the parameters, whatever the code calls them.
STORED_NAMES = {
    "attention_norm.": "attention_inlet.norm.",
    "feed_forward_norm.": "feed_forward_inlet.norm.",
    "_shift.": "_inlet.",
    "feed_forward.up.": "feed_forward.widen.",
}


def stored_name(name: str) -> str:
    for ours, stored in STORED_NAMES.items():
        name = name.replace(ours, stored)
    return name


def save_weights(network: nn.Module, path: Path) -> None:
    save_file({name: parameter.detach() for name, parameter in _by_stored_name(network).items()}, path)


@torch.no_grad()
def load_weights(network: nn.Module, path: Path) -> None:
    parameters, tensors = _by_stored_name(network), load_file(path)
    shapes = [{name: each.shape for name, each in named.items()} for named in (parameters, tensors)]
    require(shapes[0] == shapes[1], f"{path} does not fit the network that its settings describe.")
    for name, parameter in parameters.items():
        parameter.copy_(tensors[name])


def _by_stored_name(network: nn.Module) -> dict[str, nn.Parameter]:
    """A tied parameter has several names. It is stored once, under the first in alphabetical order."""
    named = dict(network.named_parameters(remove_duplicate=False))
    first_names = {named[name]: name for name in sorted(named, reverse=True)}
    return {stored_name(name): parameter for parameter, name in first_names.items()}
