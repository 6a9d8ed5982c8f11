"""Read pairs of sentences from tables, or from files that are aligned line by line."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from transformer.errors import UserError, require

from ...workspace.outputs import digest
from ..cleaning.mojibake import mended
from ..contents import name_of
from ..fingerprints import Hashes, sentence_hashes
from ..languages import code_of
from ..ledger import Ledger
from ..sources.archives import File, files_in, sizes_in
from ..splits import TEST, TRAIN, VALIDATION
from .decoding import decode
from .pair_fields import NOT_A_SENTENCE, REMEDY, PairFields
from .settings import PairConfig
from .tables import ABOUT, TABLE_SUFFIXES, TEXT_SUFFIXES, Table, from_text, tables_in

SPLIT_NAMES = {
    TRAIN: "train|training",
    VALIDATION: "val|valid|validation|dev|newsdev",
    TEST: "test|tst|newstest|testing",
}
NAME = attrgetter("name")


@dataclass(frozen=True)
class Pair:
    source: str
    target: str
    split: str = ""
    """As read, the split that the corpus itself gives it, if any."""
    origin: str = ""

    @property
    def id(self) -> str:
        return digest(self.source, self.target)[:16]

    @property
    def name(self) -> str:
        return name_of("", f"{self.source} → {self.target}")

    @property
    def texts(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def fingerprint(self) -> Hashes:
        return sentence_hashes([self.texts])[0]


class PairReader:
    def __init__(self, config: PairConfig, encoding: str, ledger: Ledger) -> None:
        self.config, self.encoding, self.ledger = config, encoding, ledger
        self.fields = PairFields(config, ledger)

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
                source, target = mended(pair.source), mended(pair.target)
                if (source, target) != pair.texts:
                    lost = len(pair.source + pair.target) - len(source + target)
                    self.ledger.drop("garbling", pair.origin, lost)
                source, target = source.strip(), target.strip()
                if source and target:
                    first, second = (target, source) if self.config.reverse else (source, target)
                    yield Pair(first, second, pair.split, pair.origin)
                elif source or target:
                    self.ledger.drop("no translation", pair.origin, len(source + target))

    def _stem_and_label(self, file: File) -> tuple[str, str]:
        """train.en is ("train.", "en"), and en/train.txt is ("/train.txt", "en")."""
        words = [word for word in re.finditer(r"[^\W_]+", file.name) if word[0].lower() in self.fields.labels]
        if not words or file.suffix in TABLE_SUFFIXES or _is_tabbed(file):
            return file.name, ""
        return (file.name[: words[-1].start()] + file.name[words[-1].end() :]).lower(), words[-1][0].lower()

    def _aligned(self, group: dict[str, File]) -> Iterator[Pair]:
        names = " and ".join(file.name for file in group.values())
        labels = self.fields.by_label(sorted(group, key=lambda label: (code_of(label) != "en", label)), names)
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
        found = tables_in(file, self.fields.is_header, self.encoding, self.ledger)
        if isinstance(found, str):
            require(
                "\t" in found or not found.strip() or not label,
                f"{file.name} has no partner in the other language. Give both files, or a folder with both.",
            )
            found = from_text(file.name, [found], self.fields.is_header, self.ledger)
        wholes = (Table(name, [row for part in parts for row in part.rows]) for name, parts in groupby(found, NAME))
        for table in (each for each in wholes if each.rows):
            source, target = self.fields.by_label(table.fields, table.name) or self.fields.by_place(table)
            split = split_named_in(table.name)
            ((width, _),) = Counter(len(row.cells) for row in table.rows).most_common(1)
            for row in table.rows:
                extra = [row.text(field).strip() for field in list(row.cells)[width:] if field.isdigit()]
                if not all(re.fullmatch(NOT_A_SENTENCE, cell) for cell in extra):  # a sentence holds the separator
                    self.ledger.drop("too many cells", row.origin)
                    continue
                own = split_named_in(row.text("split")) if "split" in row.cells else split
                yield Pair(row.text(source), row.text(target), own, row.origin)


def split_named_in(name: str) -> str:
    """The last word that names one decides, as the file does in test_data/train.en."""
    for word in reversed(re.findall(r"[a-z]+", name.lower())):
        for split, names in SPLIT_NAMES.items():
            if re.fullmatch(names, word):
                return split
    return ""


def _is_tabbed(file: File) -> bool:
    """Tatoeba's fra.txt is named after one language, and holds two."""
    start = file.start
    return start.count(b"\t") > start.count(b"\n") / 2


def _may_hold_pairs(file: File, label: str) -> bool:
    return bool(label) or file.suffix in (*TABLE_SUFFIXES, *TEXT_SUFFIXES) or _is_tabbed(file)
