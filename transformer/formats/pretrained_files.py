"""A pretrained model's folder: its adapters, and in `base` all that transformers needs to build it.

Weights that the hub has are named by their commit, and not copied.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from ..errors import require
from ..hub import BASE_FOLDER, SMALL_FILES, WEIGHT_FILES, Origin, Repository, files_in, quietly, write_files
from ..pretrained.adapters import adapted_layers, adapter_weights, add_adapters, rank_of, without_adapters
from ..pretrained.loading import load_base
from ..pretrained.network import Base, PretrainedNetwork
from .model_folder import WEIGHTS_FILE


def write_pretrained(folder: Path, network: PretrainedNetwork) -> dict[str, Any]:
    """The weights. It returns the settings that `read_pretrained` needs."""
    base, model = network.base, network.model
    (folder / BASE_FOLDER).mkdir(exist_ok=True)
    for stale in files_in(folder / BASE_FOLDER, (*SMALL_FILES, *WEIGHT_FILES)):
        stale.unlink()
    if not base.is_published:
        with quietly(str(folder)):
            without_adapters(model, merge=False).save_pretrained(folder / BASE_FOLDER)
    write_files(folder / BASE_FOLDER, base.files)
    save_file({name: each.detach() for name, each in adapter_weights(model).items()}, folder / WEIGHTS_FILE)
    return {
        "origin": asdict(base.origin),
        "has_base_weights": not base.is_published,
        "is_tuned": base.is_tuned,
        "trained_context": network.trained_context,
        "lora_rank": rank_of(model),
        "lora_layers": list(adapted_layers(model)),
    }


@torch.no_grad()
def read_pretrained(folder: Path, settings: dict[str, Any]) -> tuple[Any, Base]:
    repository = Repository(Origin(**settings["origin"]), folder / BASE_FOLDER)
    model, base = load_base(repository, is_published=not settings["has_base_weights"], is_tuned=settings["is_tuned"])
    if settings["lora_rank"]:
        add_adapters(model, settings["lora_layers"], settings["lora_rank"])
    ours, stored = adapter_weights(model), load_file(folder / WEIGHTS_FILE)
    require(ours.keys() == stored.keys(), f"{folder / WEIGHTS_FILE} does not fit the model that its settings describe.")
    for name, parameter in ours.items():
        parameter.copy_(stored[name])
    return model, base
