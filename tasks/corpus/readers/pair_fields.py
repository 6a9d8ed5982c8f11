"""Tell which column or file holds the sources, and which the targets."""

import re
from collections.abc import Iterable

from transformer.errors import require

from ..languages import CODES, code_of, englishness
from ..ledger import Ledger
from .settings import PairConfig
from .tables import Table, heading

ROLES = (("source", "target"), ("src", "tgt"), ("src", "trg"), ("input", "output"), ("original", "translation"))
NOT_A_SENTENCE = r"\d*|CC.BY.*"
SAMPLE_ROWS = 1000
REMEDY = "Set source_field and target_field"


class PairFields:
    """A label is a name for one side: a language, a role such as `source`, or what the user set."""

    def __init__(self, config: PairConfig, ledger: Ledger) -> None:
        self.config, self.ledger = config, ledger
        self.fields = heading(config.source_field), heading(config.target_field)
        self.labels = {*CODES, *self.fields, *config.named, *(role for roles in ROLES for role in roles)} - {""}

    def is_header(self, cells: list[str]) -> bool:
        return len({code_of(self._label_in(heading(cell))) for cell in cells} - {""}) >= 2

    def _label_in(self, field: str) -> str:
        """Headings such as "English sentences" and "text_en" name a language too."""
        if field in self.labels:
            return "" if field.isdigit() else field
        words = set(re.findall(r"[^\W_]+", field)) - {"text", "sentence", "sentences", "word", "words", "phrase"}
        return words.pop() if len(words) == 1 and words <= self.labels and re.search(r"\w[ _]\w", field) else ""

    def by_label(self, fields: list[str], name: str) -> tuple[str, str] | None:
        """The source's field and the target's, if their names say which they are."""
        labelled = {code_of(self._label_in(field)): field for field in fields} | {field: field for field in fields}
        languages = [field for field in fields if self._label_in(field) in CODES]
        for first, second in [self.fields] if all(self.fields) else [self.config.named, *ROLES]:
            if first != second and first in labelled and second in labelled:
                return labelled[first], labelled[second]
        asked = self.fields if all(self.fields) else self.config.named
        require(
            not any(self.fields) and not (any(asked) and len(languages) > 1),
            f"{name}: found {', '.join(fields)}, but not both of {asked[0]} and {asked[1]}. "
            f"{REMEDY}, or the languages.",
        )
        if len(languages) != 2:
            return None
        self.ledger.note(f"found {languages[0]}, then {languages[1]}")
        return languages[0], languages[1]

    def by_place(self, table: Table) -> tuple[str, str]:
        sample = table.rows[:: max(1, len(table.rows) // SAMPLE_ROWS)]
        columns = {field: [row.text(field).strip() for row in sample] for field in table.fields if field != "split"}
        fields = [field for field, cells in columns.items() if any(cells)]
        if len(fields) > 2:  # Tatoeba adds an attribution, or the sentences' numbers
            fields = [each for each in fields if not _mostly(NOT_A_SENTENCE, columns[each])]
        if len(fields) == 3 and fields == table.fields == ["1", "2", "3"] and not table.name.lower().endswith(".csv"):
            self.ledger.note("left out the third column", table.name)
            fields.pop()
        require(len(fields) == 2, f"{table.name} does not have two columns of text, but {table.listing()}. {REMEDY}.")

        first, second = fields
        if self.config.named.count("en") == 1:  # Tatoeba has English first, whichever way it is to be used
            english, other = (first, second) if self.config.named[0] == "en" else (second, first)
            if englishness(columns[other]) > 2 * englishness(columns[english]) + 1:
                first, second = second, first
        if any(self.config.named) and len(set(self.config.named)) == 2:
            self.ledger.note(f"took column {first} for {self.config.named[0]}, and {second} for {self.config.named[1]}")
        return first, second


def _mostly(pattern: str, cells: Iterable[str]) -> bool:
    matches = [bool(re.fullmatch(pattern, cell)) for cell in cells]
    return sum(matches) >= 0.8 * len(matches)
