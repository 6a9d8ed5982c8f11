"""A model's folder: its settings as JSON, and its weights as safetensors."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_model, save_model

from .devices import choose_device
from .errors import require
from .locating import SETTINGS_FILE, WEIGHTS_FILE
from .stack import Network

FORMAT = 2


def write_model(folder: Path, network: Network, objective: str, **more: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"format": FORMAT, "objective": objective, "model": asdict(network.config), **more}
    (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")
    save_model(network, str(folder / WEIGHTS_FILE))


def read_settings(folder: Path, objective: str | None = None) -> dict[str, Any]:
    settings = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
    require(settings["format"] <= FORMAT, f"A newer Hustings wrote {folder}. Upgrade to load it.")
    require(objective in (None, settings["objective"]), f"{folder} holds a {settings['objective']}, not a {objective}.")
    return settings


def with_weights[AnyNetwork: Network](network: AnyNetwork, folder: Path, device: str) -> AnyNetwork:
    load_model(network, folder / WEIGHTS_FILE)
    return network.to(choose_device(device)).eval()
