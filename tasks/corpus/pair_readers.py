"""Read pairs of sentences from tables, or from files that are aligned line by line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from transformer.errors import UserError, require

from .archives import File, files_in, sizes_in
from .decoding import decode
from .languages import CODES, code_of, englishness
from .ledger import Ledger
from .settings import PairConfig
from .splits import TEST, TRAIN, VALIDATION
from .tables import ABOUT, TABLE_SUFFIXES, TEXT_SUFFIXES, Table, from_text, heading, tables_in

ROLES = (("source", "target"), ("src", "tgt"), ("src", "trg"), ("input", "output"), ("original", "translation"))
SPLIT_NAMES = {
    TRAIN: "train|training",
    VALIDATION: "val|valid|validation|dev|newsdev",
    TEST: "test|tst|newstest|testing",
}
SAMPLE_ROWS = 1000
NAME = attrgetter("name")
REMEDY = "Set source_field and target_field"


@dataclass(frozen=True)
class Pair:
    source: str
    target: str
    split: str = ""
    """As read, the split that the corpus itself gives it, if any."""
    origin: str = ""


class PairReader:
    def __init__(self, config: PairConfig, encoding: str, ledger: Ledger) -> None:
        self.config, self.encoding, self.ledger = config, encoding, ledger
        self.fields = heading(config.source_field), heading(config.target_field)
        self.labels = {*CODES, *self.fields, *config.named, *(role for roles in ROLES for role in roles)} - {""}

    def read(self, sources: Sequence[Path]) -> Iterator[Pair]:
        """Aligned files may come from separate sources."""
        files = [file.in_memory() for path in sources if sizes_in(path) for file in files_in(path)]
        groups: dict[str, dict[str, File]] = defaultdict(dict)
        for number, file in enumerate(files):
            stem, label = self._stem_and_label(file)
            if len(files) > 1 and (ABOUT.search(file.name) or not _may_hold_pairs(file, label)):
                self.ledger.drop("not a corpus file", file.name)
            else:
                groups[stem if label and label not in groups[stem] else str(number)][label] = file

        for group in filter(None, groups.values()):
            for pair in self._aligned(group) if len(group) > 1 else self._tabled(*next(iter(group.items()))):
                source, target = pair.source.strip(), pair.target.strip()
                if source and target:
                    first, second = (target, source) if self.config.reverse else (source, target)
                    yield Pair(first, second, pair.split, pair.origin)
                elif source or target:
                    self.ledger.drop("no translation", pair.origin, len(source + target))

    def _stem_and_label(self, file: File) -> tuple[str, str]:
        """train.en is ("train.", "en"), and en/train.txt is ("/train.txt", "en")."""
        words = [word for word in re.finditer(r"[^\W_]+", file.name) if word[0].lower() in self.labels]
        if not words or file.suffix in TABLE_SUFFIXES or _is_tabbed(file):
            return file.name, ""
        return (file.name[: words[-1].start()] + file.name[words[-1].end() :]).lower(), words[-1][0].lower()

    def _aligned(self, group: dict[str, File]) -> Iterator[Pair]:
        names = " and ".join(file.name for file in group.values())
        labels = self._by_label(sorted(group, key=lambda label: (code_of(label) != "en", label)), names)
        if labels is None:
            raise UserError(f"Which of {names} is the source, and which the target? {REMEDY}.")
        first, second = (group[label] for label in labels)
        sides = [self._lines(first), self._lines(second)]
        if len(sides[0]) != len(sides[1]):  # an editor may leave empty lines at the end
            sides = ["\n".join(lines).rstrip().split("\n") for lines in sides]
        require(
            len(sides[0]) == len(sides[1]),
            f"{first.name} has {len(sides[0]):,} lines and {second.name} has {len(sides[1]):,}. "
            "Aligned files need a line each for every pair.",
        )
        split = split_named_in(first.name)
        for number, (source, target) in enumerate(zip(*sides, strict=True), start=1):
            yield Pair(source, target, split, f"{first.name}, line {number}")

    def _lines(self, file: File) -> list[str]:
        text = decode(file.name, file.stream.read(), self.encoding, lambda note: self.ledger.note(note, file.name))
        return text.removesuffix("\n").split("\n")  # splitlines() would also break at U+2028, within a sentence

    def _tabled(self, label: str, file: File) -> Iterator[Pair]:
        found = tables_in(file, self._is_header, self.encoding, self.ledger)
        if isinstance(found, str):
            require(
                "\t" in found or not found.strip() or not label,
                f"{file.name} has no partner in the other language. Give both files, or a folder with both.",
            )
            found = from_text(file.name, [found], self._is_header, self.ledger)
        wholes = (Table(name, [row for part in parts for row in part.rows]) for name, parts in groupby(found, NAME))
        for table in (each for each in wholes if each.rows):
            source, target = self._by_label(table.fields, table.name) or self._by_place(table)
            split = split_named_in(table.name)
            for row in table.rows:
                own = split_named_in(row.text("split")) if "split" in row.cells else split
                yield Pair(row.text(source), row.text(target), own, row.origin)

    def _is_header(self, cells: list[str]) -> bool:
        return sum(self._label_in(heading(cell)) != "" for cell in cells) >= 2

    def _label_in(self, field: str) -> str:
        """ "English sentences" and "text_en" name a language too."""
        if field in self.labels:
            return "" if field.isdigit() else field
        words = set(re.findall(r"[^\W_]+", field)) - {"text", "sentence", "sentences", "word", "words", "phrase"}
        return words.pop() if len(words) == 1 and words <= self.labels and re.search(r"\w[ _]\w", field) else ""

    def _by_label(self, fields: list[str], name: str) -> tuple[str, str] | None:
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

    def _by_place(self, table: Table) -> tuple[str, str]:
        sample = table.rows[:: max(1, len(table.rows) // SAMPLE_ROWS)]
        columns = {field: [row.text(field).strip() for row in sample] for field in table.fields if field != "split"}
        fields = [field for field, cells in columns.items() if any(cells)]
        if len(fields) > 2:  # Tatoeba adds an attribution, or the sentences' numbers
            fields = [each for each in fields if not _mostly(r"\d*|CC.BY.*", columns[each])]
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


def split_named_in(name: str) -> str:
    """The last word that names one decides, as the file does in test_data/train.en."""
    for word in reversed(re.findall(r"[a-z]+", name.lower())):
        for split, names in SPLIT_NAMES.items():
            if re.fullmatch(names, word):
                return split
    return ""


def _mostly(pattern: str, cells: Iterable[str]) -> bool:
    matches = [bool(re.fullmatch(pattern, cell)) for cell in cells]
    return sum(matches) >= 0.8 * len(matches)


def _is_tabbed(file: File) -> bool:
    """Tatoeba's fra.txt is named after one language, and holds two."""
    start = file.start
    return start.count(b"\t") > start.count(b"\n") / 2


def _may_hold_pairs(file: File, label: str) -> bool:
    return bool(label) or file.suffix in (*TABLE_SUFFIXES, *TEXT_SUFFIXES) or _is_tabbed(file)
