"""Where in a folder a model's own files are, and whether they are whole."""

import json
from pathlib import Path
from typing import Any

from ..errors import DamagedError, require
from . import checksums

FORMAT = 2
REMEDY = "Copy, save or export the model again."
SETTINGS_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"
MODEL_FILES = {
    "language-model": (SETTINGS_FILE, WEIGHTS_FILE, "tokenizer.json"),
    "translator": (SETTINGS_FILE, WEIGHTS_FILE, "tokenizer.json", "vocabularies.json"),
}


def weights_in(folder: Path) -> Path:
    """An MLflow model keeps them among its artifacts."""
    nested = folder / "artifacts" / "weights"
    return nested if nested.is_dir() or (folder / "MLmodel").exists() else folder


def holds_a_model(folder: Path) -> bool:
    return any((weights_in(folder) / name).is_file() for name in (SETTINGS_FILE, WEIGHTS_FILE))


def read_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / SETTINGS_FILE).read_bytes())
        require(settings["format"] <= FORMAT, f"A newer Hustings wrote {folder}. Upgrade to load it.")
        if settings["objective"] in MODEL_FILES:
            return settings
    except FileNotFoundError:
        raise DamagedError(f"{folder / SETTINGS_FILE} is missing.", REMEDY) from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        pass
    raise DamagedError(f"{folder / SETTINGS_FILE} is damaged.", REMEDY)


def verify_model(folder: Path) -> None:
    others = [path.name for path in folder.glob("seen.npz")]
    checksums.verify(folder, [*MODEL_FILES[read_settings(folder)["objective"]], *others], REMEDY)
