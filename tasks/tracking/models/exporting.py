"""Write a model to a folder, whole or not at all."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from transformer.errors import require
from transformer.formats.model_folder import include_base_weights, weights_in

from ...workspace.folders import Workspace
from ...workspace.outputs import publish, scratch_folder
from ..artifacts import REPORT
from .damage import verify_folder
from .loading import is_pretrained, load_model, model_folder


def export(workspace: Workspace, model: str, target: Path, report: Callable[[], str] | None = None) -> None:
    """As it is stored, and with any weights that it takes from the hub."""
    require(not is_pretrained(workspace, model), f"{model} is no MLflow model. Use --format transformers or gguf.")
    with _new_folder(target) as copy, model_folder(workspace, model) as folder:
        verify_folder(folder)
        shutil.copytree(folder, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        include_base_weights(weights_in(copy))
        if report:
            (copy / REPORT).write_text(report(), encoding="utf-8")


def export_as(
    format: Literal["transformers", "gguf", "onnx"], workspace: Workspace, model: str, target: Path, about: str
) -> str:
    """For another runtime. It returns what the user must know of steering there."""
    with _new_folder(target) as folder:
        loaded = load_model(workspace, model, "cpu")

        from transformer import exports
        from transformer.exports.card import steering_note

        exports.export(loaded, folder, format, target.name, about)
        return steering_note(loaded, format)


@contextmanager
def _new_folder(target: Path) -> Iterator[Path]:
    is_free = not target.exists() or (target.is_dir() and not any(target.iterdir()))
    require(is_free, f"{target} is not empty. Name a new folder.")
    with scratch_folder(target.parent) as folder:
        yield folder
        if target.exists():
            target.rmdir()
        publish(folder, target)
