"""What the scores that need a model from the hub have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from transformer.errors import UserError, require


def is_installed() -> bool:
    return bool(find_spec("transformers") and find_spec("bert_score"))


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Quietly, and with a failure that a user can act on."""
    require(find_spec("transformers"), f"{name} needs the extra `compare`: pip install -e '.[compare]'")
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"Could not load {name} from the hub: {cause}") from None
