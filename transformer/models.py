"""Load a folder that may hold either kind of model."""

from pathlib import Path

from .errors import require
from .formats.model_folder import holds_a_model, read_settings, weights_in
from .language_model import LanguageModel
from .translator import Translator

AnyModel = LanguageModel | Translator


def load(folder: Path | str, device: str = "auto") -> AnyModel:
    """A folder that a model was saved to, or one from `hustings export`."""
    require(holds_a_model(Path(folder)), f"{folder} is not a model's folder.")
    folder = weights_in(Path(folder))
    is_translator = read_settings(folder)["objective"] == Translator.OBJECTIVE
    return Translator.load(folder, device) if is_translator else LanguageModel.load(folder, device)
