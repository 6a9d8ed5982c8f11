"""Load a folder that may hold either kind of model."""

from pathlib import Path

from .language_model import LanguageModel
from .storage import read_settings
from .translator import Translator

Model = LanguageModel | Translator


def load(folder: Path, device: str = "auto") -> Model:
    is_translator = read_settings(folder)["objective"] == Translator.OBJECTIVE
    return Translator.load(folder, device) if is_translator else LanguageModel.load(folder, device)
