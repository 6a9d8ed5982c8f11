"""Where in a folder a model's own files are."""

from pathlib import Path

SETTINGS_FILE, WEIGHTS_FILE = "model.json", "weights.safetensors"


def weights_in(folder: Path) -> Path:
    """An MLflow model keeps them among its artifacts."""
    return folder / "artifacts" / "weights" if (folder / "MLmodel").exists() else folder


def holds_a_model(folder: Path) -> bool:
    return (weights_in(folder) / SETTINGS_FILE).is_file()
