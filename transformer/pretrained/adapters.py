"""LoRA (Hu et al. 2021): a frozen matrix W acts as W + BA, and only the two thin matrices B and A are trained."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from ..errors import UserError, brief
from ..hub import quietly
from ..protocol import sharing_weights


def add_adapters(model: Any, targets: Sequence[str], rank: int) -> None:
    """To the layers with these names. All else is frozen. B starts at zero, so at first nothing changes."""
    with quietly("LoRA"):
        from peft import LoraConfig, inject_adapter_in_model

        try:
            inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=list(targets)), model)
        except ValueError as error:
            raise UserError(f"peft adds no LoRA to this model. Set tuning to full. {brief(error)}") from None
    model.eval()


def adapted_layers(model: Any) -> dict[str, Any]:
    return {name: module for name, module in model.named_modules() if hasattr(module, "lora_A")}


def adapter_weights(model: Any) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if ".lora_" in name}


def rank_of(model: Any) -> int:
    """0 for a model without adapters."""
    return max((rank for layer in adapted_layers(model).values() for rank in layer.r.values()), default=0)


def without_adapters(model: Any, merge: bool) -> Any:
    """A copy in transformers' own form."""
    plain = sharing_weights(model, model.parameters())
    remove_adapters(plain, merge)
    return plain


@torch.no_grad()
def remove_adapters(model: Any, merge: bool) -> None:
    """With `merge`, each W becomes W + BA. That is a new matrix, where peft would change one that others share."""
    for name, layer in adapted_layers(model).items():
        linear = layer.get_base_layer()
        if merge:
            linear.weight = nn.Parameter(linear.weight + layer.get_delta_weight("default"), requires_grad=False)
        model.set_submodule(name, linear)
    vars(model).pop("peft_config", None)
