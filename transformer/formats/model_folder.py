"""Where in a folder a model's own files are, and whether they are whole."""

import json
import shutil
from pathlib import Path
from typing import Any

from ..errors import DamagedError, require
from ..hub import BASE_FOLDER, CONFIG_FILE, WEIGHT_FILES, Origin, files_in, published_weights
from . import checksums

FORMAT = 2
PRETRAINED_FORMAT = 3  # only a pretrained model has it, so that an older Hustings still opens the others
REMEDY = "Copy, save or export the model again."
SETTINGS_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"
MODEL_FILES = {
    "language-model": (SETTINGS_FILE, WEIGHTS_FILE, "tokenizer.json"),
    "translator": (SETTINGS_FILE, WEIGHTS_FILE, "tokenizer.json", "vocabularies.json"),
}
OPTIONAL_FILES = ("seen.npz", "special_tokens_map.json")


def weights_in(folder: Path) -> Path:
    """An MLflow model keeps them among its artifacts."""
    nested = folder / "artifacts" / "weights"
    return nested if nested.is_dir() or (folder / "MLmodel").exists() else folder


def holds_a_model(folder: Path) -> bool:
    return any((weights_in(folder) / name).is_file() for name in (SETTINGS_FILE, WEIGHTS_FILE))


def read_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / SETTINGS_FILE).read_bytes())
        require(settings["format"] <= PRETRAINED_FORMAT, f"A newer Hustings wrote {folder}. Upgrade to load it.")
        if settings["objective"] in MODEL_FILES:
            return settings
    except FileNotFoundError:
        raise DamagedError(f"{folder / SETTINGS_FILE} is missing.", REMEDY) from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        pass
    raise DamagedError(f"{folder / SETTINGS_FILE} is damaged.", REMEDY)


def verify_model(folder: Path) -> None:
    checksums.verify(folder, files_of(folder, read_settings(folder)), REMEDY)


def files_of(folder: Path, settings: dict[str, Any]) -> list[str]:
    names = [*MODEL_FILES[settings["objective"]], *(name for name in OPTIONAL_FILES if (folder / name).exists())]
    if "pretrained" not in settings:
        return names
    if settings["objective"] == "translator":
        names.remove("tokenizer.json")  # transformers reads its own, with the base
    base = (path.name for path in (folder / BASE_FOLDER).glob("*") if path.is_file())
    return [*names, *(f"{BASE_FOLDER}/{name}" for name in {CONFIG_FILE, *base})]


def include_base_weights(folder: Path) -> None:
    """Copy in the weights that a pretrained model takes from the hub, so that it no longer needs the hub."""
    settings = read_settings(folder)
    if "pretrained" not in settings or settings["pretrained"]["has_base_weights"]:
        return
    for file in files_in(published_weights(Origin(**settings["pretrained"]["origin"])), WEIGHT_FILES):
        shutil.copyfile(file, folder / BASE_FOLDER / file.name)
    settings["pretrained"]["has_base_weights"] = True
    write_settings(folder, settings)


def write_settings(folder: Path, settings: dict[str, Any]) -> None:
    """Last, because it records the checksums of all the files."""
    (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=2), encoding="utf-8")
    checksums.record(folder, files_of(folder, settings))
