"""Read pairs of sentences from sources, a few megabytes at a time."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from transformer.errors import UserError, require

from ..languages import base_code
from ..ledger import Ledger
from ..sources.unpacked import Unpacked, unpacked
from .formats import ABOUT, RECORDS, TRANSLATIONS, Format, Opened, opened
from .parallel.aligned import aligned
from .parallel.batches import Batch
from .parallel.fields import REMEDY, OtherLanguages, PairFields
from .parallel.groups import Group, groups_of, is_mostly_tabbed
from .parallel.partners import labelled, role_in
from .parallel.tabled import ROWS_AT_ONCE, tabled
from .parallel.translations import translations_in
from .records.tables import tables_in
from .settings import PairConfig


class PairReader:
    def __init__(self, config: PairConfig, encoding: str, ledger: Ledger) -> None:
        self.encoding, self.ledger, self.fields = encoding, ledger, PairFields(config, ledger)

    def read(self, sources: Sequence[Path], report: Callable[[float], None] = lambda _: None) -> Iterator[Batch]:
        """Aligned files may come from separate sources. `report` hears what share of the bytes is read."""
        with unpacked(sources) as files:
            groups = groups_of(files, self.fields, self.ledger)
            total, behind = sum(file.size for group in groups for file in group.values()), 0
            refusals = []
            for group in groups:
                size = sum(file.size for file in group.values())
                try:
                    for batch, share in self._batches(group, files):
                        yield batch
                        report((behind + share * size) / (total + 1))
                except OtherLanguages as error:
                    refusals.append(error)  # a release or a project often has files for each of its languages
                    for file in group.values():
                        self.ledger.drop("in other languages", file.name)
                behind += size
            if groups and len(refusals) == len(groups):
                raise refusals[0]

    def _batches(self, group: Group, files: list[Unpacked]) -> Iterator[tuple[Batch, float]]:
        """Each with the share of the group that has been read."""
        chosen = self._two_of(group) if len(group) > 1 else group
        with ExitStack() as stack:
            streams = [stack.enter_context(file.open()) for file in chosen.values()]
            found = [opened(file, self.encoding, self.ledger) for file in streams]
            batches = self._aligned(list(chosen), *found) if len(found) == 2 else self._alone(found[0], files)
            for batch in batches:
                yield batch, streams[0].stream.tell() / (1 + next(iter(chosen.values())).size)

    def _two_of(self, group: Group) -> Group:
        """The source's file, and then the target's."""
        names = " and ".join(file.name for file in list(group.values())[:5])
        # With nothing else to go by, the file that calls itself the source comes first, and then English.
        order = sorted(group, key=lambda each: (role_in(group[each].name) != "src", base_code(each) != "en", each))
        labels = self.fields.by_label(order, names) or self.fields.by_label(order, names, are_languages=True)
        if labels is None:
            raise UserError(f"Which of {names} is the source, and which the target? {REMEDY}, or the languages.")
        for label in (each for each in group if each not in labels):
            self.ledger.drop("not a corpus file", group[label].name)
        return {label: group[label] for label in labels}

    def _aligned(self, labels: list[str], first: Opened, second: Opened) -> Iterator[Batch]:
        for number, batch in enumerate(aligned(first, second)):
            if number == 0:
                for file, label, cells in zip((first, second), labels, (batch.sources, batch.targets), strict=True):
                    self.fields.require_sentences(file.name, label, cells[:ROWS_AT_ONCE])
            yield batch

    def _alone(self, found: Opened, files: list[Unpacked]) -> Iterator[Batch]:
        if found.format in TRANSLATIONS:
            return tabled(translations_in(found), self.fields, self.ledger, are_languages=True)
        if found.format in (Format.TEXT, Format.SEGMENTS, Format.SUBTITLES):
            found = self._as_a_table(found, files)
        require(
            found.format in RECORDS, f"{found.name} is {found.format}, which holds no pairs that Hustings can read."
        )
        return tabled(tables_in(found, self.fields.is_header, self.ledger), self.fields, self.ledger)

    def _as_a_table(self, found: Opened, files: list[Unpacked]) -> Opened:
        start = next(found.blocks)
        blocks: Iterator[str] = chain([start], found.blocks)
        lines = [line for line in start[:2000].split("\n")[:10] if line.strip()]
        if lines and all(" ||| " in line for line in lines[: max(1, len(lines) - 1)]):  # as fast_align takes them
            blocks = (block.replace("\t", " ").replace(" ||| ", "\t") for block in blocks)
        elif lines and not (found.format is Format.TEXT and _has_columns(start, lines, self.fields)):
            if len(files) > 1 or found.format is not Format.TEXT or labelled([found.name], self.fields)[0]:
                raise _no_partner(found.name, files)
            raise UserError(
                f"{found.name} does not have two columns. Put a tab between a sentence and its translation."
            )
        return Opened(found.file, Format.DELIMITED, blocks)


def _has_columns(start: str, lines: list[str], fields: PairFields) -> bool:
    """Prose has commas and semicolons too, but with a space after each."""
    has_header = any(fields.is_header(re.split("[,;|]", line.replace('"', ""))) for line in lines)
    are_separated = all(re.search(r"[,;][^\s\d]|\|", line) for line in lines[: max(1, len(lines) - 1)])
    return is_mostly_tabbed(start[:10_000]) or has_header or are_separated


def _no_partner(name: str, files: list[Unpacked]) -> UserError:
    others = [file.name for file in files if file.name != name and not ABOUT.search(file.name)]
    if not others:
        return UserError(f"{name} has no partner in the other language. Give both files, or a folder with both.")
    nearest = difflib.get_close_matches(name, others[:1000], n=1, cutoff=0)[0]
    return UserError(
        f"{name} has one side only, and its name does not pair it with {nearest} or any other file. "
        "Name the two alike but for their languages, as train.en and train.fr are; or remove it."
    )
