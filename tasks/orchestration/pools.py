"""Which device a pool's worker trains on."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from transformer.errors import require

if TYPE_CHECKING:
    from ..recipes.recipe import Recipe

POOLS = ("cpu", "gpu")
DEVICE_VARIABLE = "HUSTINGS_DEVICE"  # set by `hustings worker --device`


def has_gpu() -> bool:
    from transformer.devices import choose_device

    return choose_device() != "cpu"


def device_on(pool: str, asked: str = "auto") -> str:
    """The recipe's, else the worker's. The pool `gpu` uses a CPU only if one of them says so."""
    device = asked if asked != "auto" else os.environ.get(DEVICE_VARIABLE, "auto")
    require(
        pool != "gpu" or device != "auto" or has_gpu(),
        "This machine has no GPU for the pool 'gpu'. Mend that, or use `hustings worker --pool gpu --device cpu`.",
    )
    return device


def local(recipe: Recipe, pool: str | None) -> Recipe:
    """The recipe for the stages that run here. If a pool trains, its device is meant for that pool."""
    return replace(recipe, device=device_on("cpu", "auto" if pool else recipe.device))
