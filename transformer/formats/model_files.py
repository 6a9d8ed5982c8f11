"""A model's folder: its settings as JSON, and its weights as safetensors."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..devices import choose_device
from ..errors import require
from ..network.stack import Transformer
from ..protocol import Network
from ..tokens.pair_tokenizer import PairTokenizer
from ..tokens.tokenizer import Tokenizer
from . import checksums
from .model_folder import FORMAT, MODEL_FILES, SETTINGS_FILE, WEIGHTS_FILE, read_settings, verify_model
from .weights import load_weights, save_weights


def write_model(
    folder: Path, network: Transformer, tokenizer: Tokenizer | PairTokenizer, objective: str, **more: Any
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"format": FORMAT, "objective": objective, "model": asdict(network.config), **more}
    (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")
    save_weights(network, folder / WEIGHTS_FILE)
    tokenizer.save(folder)
    checksums.record(folder, MODEL_FILES[objective])


def verified_settings(folder: Path, objective: str) -> dict[str, Any]:
    verify_model(folder)
    settings = read_settings(folder)
    require(objective == settings["objective"], f"{folder} holds a {settings['objective']}, not a {objective}.")
    return settings


def with_weights[AnyNetwork: Network](network: AnyNetwork, folder: Path, device: str) -> AnyNetwork:
    load_weights(network, folder / WEIGHTS_FILE)
    return network.to(choose_device(device)).eval()
