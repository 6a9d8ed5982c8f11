"""Files from the Hugging Face hub."""

from pathlib import Path

from ..config import HUB_PREFIX
from ..errors import UserError
from ..tokens.tokenizer import Tokenizer

SHORT_NAMES = {"gpt2": "openai-community/gpt2", "distilgpt2": "distilbert/distilgpt2"}


def hub_file(name: str, file: str) -> Path:
    """A file of a repository, downloaded once into the hub's cache. A folder stands for a repository too."""
    from huggingface_hub import hf_hub_download

    name = name.removeprefix(HUB_PREFIX)
    if Path(name, file).is_file() and name not in SHORT_NAMES:
        return Path(name, file)
    try:
        return Path(hf_hub_download(SHORT_NAMES.get(name, name), file))
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"Could not get {file} of '{name}' from the hub: {cause}\nCheck the name and the network."
        ) from None


def pretrained_tokenizer(name: str) -> Tokenizer:
    """By the name of a hub repository, or from a tokenizer.json."""
    return Tokenizer.from_file(Path(name) if name.endswith(".json") else hub_file(name, Tokenizer.FILE))
