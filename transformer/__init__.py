"""A Transformer, with everything between a user's string and the answer.

`fit` and `fit_translator` train one, and `load` opens one. To learn how it works, start with `attention.py`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .fitting import fit, fit_translator
    from .maps import attention_maps
    from .models import load

__all__ = ["attention_maps", "fit", "fit_translator", "load"]


def __getattr__(name: str) -> Any:
    """Each is imported when it is first used, so that reading a setting does not load torch."""
    modules = {"attention_maps": ".maps", "fit": ".fitting", "fit_translator": ".fitting", "load": ".models"}
    if name not in modules:
        raise AttributeError(name)
    return getattr(import_module(modules[name], __name__), name)
