"""How a source is read. The docstrings are the help that users see."""

import codecs
import re
from dataclasses import dataclass

from pydantic import with_config

from transformer.errors import UserError, require

from ..languages import code_of


@with_config(coerce_numbers_to_str=True)  # a column's number names it
@dataclass(frozen=True, kw_only=True)
class ReadingConfig:
    """How files are read. A field is a key, a column's heading, or the number of a column that has none."""

    encoding: str = ""
    """Such as shift-jis. Without it, each file's is detected."""
    text_field: str = ""
    """Where a document's text is, if not under a usual name."""
    speaker_field: str = ""
    """Where its speaker is."""
    date_field: str = ""
    """Where its date is."""
    title_field: str = ""
    """Where its title is."""

    def __post_init__(self) -> None:
        try:
            codecs.encode("a", self.encoding or "utf-8").decode(self.encoding or "utf-8")
        except LookupError, TypeError, AttributeError:
            raise UserError(f"there is no encoding '{self.encoding}'. Try utf-8, cp1250 or shift-jis") from None


@with_config(coerce_numbers_to_str=True)  # a column's number names it
@dataclass(frozen=True, kw_only=True)
class PairConfig:
    """Naming both languages makes the model a translator, and the corpus pairs of sentences."""

    source_language: str = ""
    """A code, such as en."""
    target_language: str = ""
    """It chooses the stemmer, BLEU's tokenizer and BERTScore's model."""
    source_field: str = ""
    """The column or file suffix of the source, if it is not named after its language, or `source`."""
    target_field: str = ""
    """That of the target."""
    reverse: bool = False
    """Translate the other way."""

    def __post_init__(self) -> None:
        for language in filter(None, (self.source_language, self.target_language)):
            require(re.fullmatch(r"[A-Za-z][\w-]*", language), f"'{language}' is not a language's code, such as en")
        require(bool(self.source_language) == bool(self.target_language), "give source_language and target_language")
        require(bool(self.source_field) == bool(self.target_field), "give source_field and target_field")

    @property
    def named(self) -> tuple[str, str]:
        return code_of(self.source_language), code_of(self.target_language)

    @property
    def languages(self) -> tuple[str, str]:
        """The model's source and target."""
        return self.named[::-1] if self.reverse else self.named
