"""How a model is named: `NAME`, `NAME@alias` or `NAME/3`."""

import re

from transformer.config import HUB_PREFIX
from transformer.errors import require

CHAMPION, CHALLENGER = "champion", "challenger"
MODEL_NAME = re.compile(r"\w[\w.-]{0,99}")
REGISTERED = re.compile(r"(?P<name>\w[\w.-]*)(?:@(?P<alias>[\w-]+)|/(?P<number>\d+))?")


def is_model_name(model: str) -> bool:
    return bool(model.startswith(HUB_PREFIX) or REGISTERED.fullmatch(model))


def check_model_name(name: str) -> None:
    require(
        MODEL_NAME.fullmatch(name),
        f"'{name}' cannot name a model. Use up to 100 letters, digits, dots, hyphens and underscores.",
    )
