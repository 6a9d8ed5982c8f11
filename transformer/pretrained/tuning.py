"""Make the copy of a pretrained network that a run trains."""

import statistics
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from ..config import ModelConfig, TrainingConfig
from ..errors import require
from ..protocol import Network, sharing_weights
from .adapters import adapted_layers, adapter_weights, add_adapters, remove_adapters
from .network import PretrainedNetwork


def tunable[Net: PretrainedNetwork](parent: Net, model: ModelConfig, training: TrainingConfig) -> Net:
    """A parent's adapters go on learning, so that every version has the same base. The parent is left as it is."""
    network = sharing_weights(parent, parent.parameters())
    if training.tuning == "full":
        remove_adapters(network.model, merge=True)
        network.base = replace(network.base, is_published=False)
        for parameter in _used_parameters(network):
            parameter.requires_grad_().data = parameter.data.clone()
    else:
        _adapt(network, training)

    network.trained_context = model.context
    for layer in adapted_layers(network.model).values():
        layer.lora_dropout["default"] = nn.Dropout()
    dropouts = [layer for layer in network.modules() if isinstance(layer, nn.Dropout)]
    require(dropouts or not model.dropout, f"{parent.base.origin.name} has no dropout layers. Leave dropout out.")
    for layer in dropouts:
        layer.p = model.dropout or 0.0
    return network


@torch.no_grad()
def _adapt(network: PretrainedNetwork, training: TrainingConfig) -> None:
    """No gradient is computed below the lowest adapter."""
    earlier, learnt = adapted_layers(network.model), adapter_weights(network.model)
    remove_adapters(network.model, merge=False)
    layers = _used_layers(network)
    lowest = int(len(layers) * (1 - (training.lora_share or 1)))
    add_adapters(network.model, sorted({*earlier, *layers[lowest:]}), training.lora_rank)
    for name, weights in learnt.items():
        network.model.get_parameter(name).copy_(weights)


def keep_frozen_in_bfloat16(network: Network) -> None:
    """Autocast would convert each frozen matrix again at every step."""
    if isinstance(network, PretrainedNetwork):
        for layer in _linear_layers(network).values():
            if not layer.weight.requires_grad:
                layer.weight.data = layer.weight.data.bfloat16()


@torch.no_grad()
def typical_weight(network: PretrainedNetwork) -> float:
    """The root mean square of the weights in the median matrix."""
    matrices = (layer.weight for name, layer in _linear_layers(network).items() if ".lora_" not in name)
    return statistics.median(matrix.norm().item() / matrix.numel() ** 0.5 for matrix in matrices)


def _linear_layers(network: PretrainedNetwork) -> dict[str, Any]:
    """All but the output layer, whose matrix is often the embedding's too."""
    from transformers.pytorch_utils import Conv1D  # GPT-2's linear layer

    head = network.model.get_output_embeddings()
    modules = network.model.named_modules()
    return {name: each for name, each in modules if isinstance(each, (nn.Linear, Conv1D)) and each is not head}


@torch.no_grad()
def _used_layers(network: PretrainedNetwork) -> list[str]:
    """In the order in which text passes through them. Those for pictures or sound never run, and are left out."""
    names, used = {layer: name for name, layer in _linear_layers(network).items()}, list[str]()
    hooks = [layer.register_forward_pre_hook(lambda each, _: used.append(names[each])) for layer in names]
    network.probe()
    for hook in hooks:
        hook.remove()
    return list(dict.fromkeys(used))


def _used_parameters(network: PretrainedNetwork) -> list[nn.Parameter]:
    """Muon and DistributedDataParallel need a gradient for each parameter that they are given."""
    parameters = list(network.requires_grad_().parameters())
    gradients = torch.autograd.grad(network.head.logits(network.probe()).sum(), parameters, allow_unused=True)
    network.requires_grad_(False)
    return [parameter for parameter, gradient in zip(parameters, gradients, strict=True) if gradient is not None]
