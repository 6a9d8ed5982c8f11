"""A Transformer, with everything between a user's string and the answer.

`fit` and `fit_translator` train one, and `load` opens one. To learn how it works, start with `attention.py`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .exports import export
    from .fitting import fit, fit_translator
    from .maps import attention_maps
    from .models import load

__all__ = ["attention_maps", "export", "fit", "fit_translator", "load"]
_MODULES = {
    "attention_maps": ".maps",
    "export": ".exports",
    "fit": ".fitting",
    "fit_translator": ".fitting",
    "load": ".models",
}


def __getattr__(name: str) -> Any:
    """Each is imported when it is first used, so that reading a setting does not load torch."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(_MODULES[name], __name__), name)
