"""Sort a source's files into those that are aligned, those that stand alone, and those that hold no pairs."""

import re
from collections import Counter, defaultdict

from transformer.errors import require

from ...ledger import Ledger
from ...sources.unpacked import Unpacked
from ..formats import ABOUT, RECORDS, TRANSLATIONS, Format, format_named, format_shown
from .fields import PairFields
from .partners import labelled, role_in

# Beside aligned files, such a file says where each of their lines came from.
SIDECAR = re.compile(r"(?<![^\W_])(ids?|docids?|meta|metadata|scores?|domains?|urls?)(?![^\W_])[^/]*$", re.I)
INDONESIAN = re.compile(r"(?<![^\W_])([a-z]{2}[-_]id|id[-_][a-z]{2})(?![^\W_])", re.I)  # as in news.en-id.tsv
MONOLINGUAL = re.compile(r"(^|/)train\.[a-z]{2}$")  # IWSLT adds one, for a language model

Group = dict[str, Unpacked]
"""Files that are aligned, by label; or one file by itself."""


def groups_of(files: list[Unpacked], fields: PairFields, ledger: Ledger) -> list[Group]:
    """In the order of their first files."""
    if len(files) == 1:
        return [{"": files[0]}]
    labelled_groups = _by_stem([file for file in files if not ABOUT.search(file.name) and _may_be_a_side(file)], fields)
    aligned = [file.name for file, group in labelled_groups.items() if len(group) > 1]
    has_talks = any("train.tags." in name for name in aligned)

    groups: list[Group] = []
    for file in files:
        group = labelled_groups.get(file, {})
        is_sidecar = aligned and SIDECAR.search(INDONESIAN.sub("", file.name))
        is_extra = is_sidecar or (has_talks and MONOLINGUAL.search(file.name))
        if len(group) < 2:
            may_hold_pairs = group or (_may_hold_pairs(file) and not ABOUT.search(file.name))
            group = {"": file} if may_hold_pairs and not is_extra else {}
        if file not in group.values():
            ledger.drop("not a corpus file", file.name)
        elif file is next(iter(group.values())):
            groups.append(group)
    return groups


def _by_stem(files: list[Unpacked], fields: PairFields) -> dict[Unpacked, Group]:
    """For each file with a label in its name, the files that have the rest of that name."""
    groups: dict[tuple[str, int], Group] = defaultdict(dict)
    own, namesakes = dict[Unpacked, Group](), Counter[str]()
    for file, reading in zip(files, labelled([file.name for file in files], fields), strict=True):
        namesakes[file.name] += 1  # two sources may each have a train.en
        if reading:
            own[file] = groups[reading.stem, namesakes[file.name]]
            first = own[file].setdefault(reading.label, file)
            require(  # WMT has each side twice, as a source and as a reference
                first is file or role_in(file.name) != role_in(first.name) or _is_tabbed(file),
                f"{first.name} and {file.name} would both be the {reading.label} side of the same pairs. Rename one.",
            )
    # Tatoeba's fra.txt and deu.txt are named after one language each, and hold two.
    return {file: group for file, group in own.items() if not all(map(_is_tabbed, group.values()))}


def _format_of(file: Unpacked) -> Format | None:
    named = format_named(file.name)
    if named in (*RECORDS, Format.HTML):
        return named
    # Only ASCII matters here, which without its zero bytes UTF-16 spells as any other encoding does.
    return format_shown(file.start.replace(b"\0", b"").replace(b"\r", b"").decode("ascii", "ignore")) or named


def _may_be_a_side(file: Unpacked) -> bool:
    return _format_of(file) in (None, Format.TEXT, Format.SEGMENTS, Format.SUBTITLES)


def _may_hold_pairs(file: Unpacked) -> bool:
    if format := _format_of(file):
        return format in (*RECORDS, *TRANSLATIONS, Format.TEXT, Format.SEGMENTS)
    return _is_tabbed(file)


def _is_tabbed(file: Unpacked) -> bool:
    return _format_of(file) in (None, Format.TEXT) and is_mostly_tabbed(file.start.decode("latin-1"))


def is_mostly_tabbed(text: str) -> bool:
    return text.count("\t") > len(re.findall(r"[^\r\n\0]\0?[\r\n]", text)) / 2
