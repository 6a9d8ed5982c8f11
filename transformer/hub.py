"""Repositories of the Hugging Face hub, and folders that are laid out like one."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from .config import HUB_PREFIX
from .errors import UserError, brief, require

SHORT_NAMES = {"gpt2": "openai-community/gpt2", "distilgpt2": "distilbert/distilgpt2"}
CONFIG_FILE, CARD_FILE = "config.json", "README.md"
BASE_FOLDER = "base"  # where a saved model, or a token folder, keeps a repository's files
# Nothing else is downloaded or kept, so no code and no pickle is.
SMALL_FILES = (
    *(CONFIG_FILE, "generation_config.json", CARD_FILE, "LICENSE*", "NOTICE*", "chat_template.jinja"),
    *("tokenizer*.json", "*tokens*.json", "*vocab.json", "vocab.txt", "merges.txt", "*.model", "*.spm"),
)
WEIGHT_FILES = ("model*.safetensors", "model.safetensors.index.json")


@dataclass(frozen=True)
class Origin:
    """Where pretrained weights came from."""

    name: str
    """hf:OWNER/NAME, or a folder."""
    revision: str = ""
    """The repository's commit. A folder has none."""
    licence: str = "unknown"

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name


@dataclass(frozen=True)
class Repository:
    """A model in the layout of transformers. Its weights are downloaded only when they are asked for."""

    origin: Origin
    folder: Path

    @classmethod
    def open(cls, model: str) -> Self:
        """hf:OWNER/NAME, with @REVISION if it is not to be the latest; or a folder."""
        if folder := _local(model):
            return cls(Origin(str(folder.resolve()), licence=_licence(folder)), folder)
        folder = _snapshot(model, SMALL_FILES)
        require((folder / CONFIG_FILE).is_file(), f"{model} has no {CONFIG_FILE}, so transformers cannot load it.")
        return cls(Origin(model.partition("@")[0], folder.name, _licence(folder)), folder)

    def config(self) -> dict:
        try:
            return dict(json.loads((self.folder / CONFIG_FILE).read_bytes()))
        except (TypeError, ValueError):
            raise UserError(f"The {CONFIG_FILE} of {self.origin.name} is damaged.") from None

    @property
    def is_translator(self) -> bool:
        return bool(self.config().get("is_encoder_decoder"))

    def small_files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in files_in(self.folder, SMALL_FILES)}


def published_weights(origin: Origin) -> Path:
    """The folder in the hub's cache that holds them. They are downloaded once."""
    return _snapshot(str(origin), (*SMALL_FILES, *WEIGHT_FILES))


def is_repository(model: str | Path) -> bool:
    """A folder that a model of ours was saved to is none, whatever else it holds."""
    folder = Path(model).expanduser()
    is_theirs = (folder / CONFIG_FILE).is_file() and not (folder / "model.json").exists()
    return str(model).startswith(HUB_PREFIX) or is_theirs


def files_in(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    files = (path for path in sorted(folder.iterdir()) if path.is_file())
    return [path for path in files if any(fnmatch(path.name, pattern) for pattern in patterns)]


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def file_of(name: str, file: str) -> Path:
    path = (_local(name, file) or _snapshot(name, (file,))) / file
    require(path.is_file(), f"'{name}' has no {file}. Name another repository.")
    return path


@contextmanager
def quietly(name: str) -> Iterator[None]:
    """Without transformers' bars and advice, and with a failure that a user can act on."""
    for library in ("transformers", "peft"):
        require(find_spec(library), f"{name} needs a library that is missing: pip install {library}")
    from safetensors import SafetensorError
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError:
        raise
    except (OSError, ValueError, KeyError, ImportError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise UserError(f"{name} needs code of its own, which Hustings never runs. Choose another model.") from None
        raise UserError(f"transformers failed on {name}: {brief(error)}") from None


def _local(model: str, file: str = CONFIG_FILE) -> Path | None:
    name = model.removeprefix(HUB_PREFIX)
    folder = Path(name).expanduser()
    return folder if (folder / file).is_file() and name not in SHORT_NAMES else None


def _snapshot(model: str, patterns: tuple[str, ...]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError
    from tqdm import tqdm

    class Hidden(tqdm):
        """The hub would draw three bars, even with nothing to fetch."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    name, _, revision = model.removeprefix(HUB_PREFIX).partition("@")
    try:
        wanted: dict[str, Any] = {"revision": revision or None, "allow_patterns": list(patterns)}
        return Path(snapshot_download(SHORT_NAMES.get(name, name), tqdm_class=Hidden, **wanted))
    except GatedRepoError:
        raise UserError(f"{name} is gated. Accept its terms on the hub, and set HF_TOKEN to your token.") from None
    except (OSError, ValueError) as error:
        cause = brief(str(error).partition("\n")[0])
        raise UserError(f"Could not get '{name}' from the hub: {cause}\nCheck the name and the network.") from None


def _licence(folder: Path) -> str:
    """As the model card states it."""
    import yaml
    from huggingface_hub import metadata_load

    try:
        card = metadata_load(folder / CARD_FILE) or {}
    except (OSError, ValueError, yaml.YAMLError):
        card = {}
    licence = card.get("license_name") or card.get("license") or "unknown"
    return ", ".join(map(str, licence)) if isinstance(licence, list) else str(licence)
