"""Write a model in the form that another runtime opens. What cannot be written exactly is refused."""

from pathlib import Path
from typing import Literal

from ..errors import require
from ..models import AnyModel
from .card import write_card
from .gguf_file import write_gguf
from .onnx_file import write_onnx
from .transformers_folder import write_transformers

WRITERS = {"transformers": write_transformers, "gguf": write_gguf, "onnx": write_onnx}


def export(
    model: AnyModel,
    folder: Path | str,
    format: Literal["transformers", "gguf", "onnx"],
    name: str = "",
    about: str = "",
) -> None:
    """Into a new or empty folder, with a model card that has this `name`, and starts with `about`."""
    folder = Path(folder)
    require(format in WRITERS, f"There is no format '{format}'. Use {', '.join(WRITERS)}.")
    require(not (folder.exists() and any(folder.iterdir())), f"{folder} is not empty. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    WRITERS[format](model, folder)
    write_card(model, folder, format, name or folder.name, about)
