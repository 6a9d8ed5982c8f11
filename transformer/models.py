"""Load either kind of model, from a folder or from the hub."""

from pathlib import Path

from .errors import require
from .formats.model_folder import holds_a_model, read_settings, weights_in
from .hub import Repository, is_repository
from .language_model import LanguageModel
from .tokens.pretrained.pairs import PretrainedPairTokenizer
from .translator import Translator

AnyModel = LanguageModel | Translator


def load(folder: Path | str, device: str = "auto", languages: tuple[str, str] = ("", "")) -> AnyModel:
    """A folder from `save`, `hustings export` or transformers, or hf:OWNER/NAME.

    `languages` choose the direction of a pretrained translator that has several.
    """
    if is_repository(folder):
        return load_repository(Repository.open(str(folder)), device, languages)
    require(holds_a_model(Path(folder)), f"{folder} is not a model's folder.")
    folder = weights_in(Path(folder))
    is_translator = read_settings(folder)["objective"] == Translator.OBJECTIVE
    return Translator.load(folder, device) if is_translator else LanguageModel.load(folder, device)


def load_repository(
    repository: Repository, device: str, languages: tuple[str, str], will_learn: bool = False
) -> AnyModel:
    if not repository.is_translator:
        return LanguageModel.pretrained(repository, device)
    return Translator.pretrained(repository, PretrainedPairTokenizer.of(repository, languages, will_learn), device)
