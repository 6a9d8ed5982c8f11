"""A model's folder: its settings as JSON, and its weights as safetensors."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..devices import choose_device
from ..errors import require
from ..network.stack import Transformer
from ..pretrained.network import PretrainedNetwork
from ..protocol import Network
from ..tokens.pretrained.pairs import AnyPairTokenizer
from ..tokens.tokenizer import Tokenizer
from .model_folder import FORMAT, PRETRAINED_FORMAT, WEIGHTS_FILE, read_settings, verify_model, write_settings
from .pretrained_files import write_pretrained
from .weights import load_weights, save_weights


def write_model(
    folder: Path,
    network: Transformer | PretrainedNetwork,
    tokenizer: Tokenizer | AnyPairTokenizer,
    objective: str,
    **more: Any,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(network, PretrainedNetwork):
        settings = {"format": PRETRAINED_FORMAT, "pretrained": write_pretrained(folder, network)}
    else:
        settings = {"format": FORMAT, "model": asdict(network.config)}
        save_weights(network, folder / WEIGHTS_FILE)
    tokenizer.save(folder)
    write_settings(folder, {"objective": objective, **settings, **more})


def verified_settings(folder: Path, objective: str) -> dict[str, Any]:
    verify_model(folder)
    settings = read_settings(folder)
    require(objective == settings["objective"], f"{folder} holds a {settings['objective']}, not a {objective}.")
    return settings


def with_weights[AnyNetwork: Network](network: AnyNetwork, folder: Path, device: str) -> AnyNetwork:
    load_weights(network, folder / WEIGHTS_FILE)
    return on_device(network, device)


def on_device[AnyNetwork: Network](network: AnyNetwork, device: str) -> AnyNetwork:
    return network.to(choose_device(device)).eval()
