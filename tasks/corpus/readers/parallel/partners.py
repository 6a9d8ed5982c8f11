"""Find the files that are aligned with each other: those whose names differ only by a label."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...languages import tag_of
from .fields import ROLE_NAMES, PairFields

WORD = re.compile(r"[^\W_]+")
# WMT puts a role before the language, as in -src.en and -ref.zh.
ROLE = re.compile(r"(?<![^\W_])(src|source|ref|reference|tgt|trg|target)(?![^\W_])")
LONGEST_TAG = 3  # words, as in zh_Hant_TW


class Reading(NamedTuple):
    """One way to cut a name into a label and the rest."""

    stem: str
    label: str
    is_sure: bool
    """A rare language's code may be any other word."""


def labelled(names: Sequence[str], fields: PairFields) -> list[Reading | None]:
    """For each name, the reading that gives it most partners. train.en is ("train.", "en"), en/a is ("/a", "en")."""
    readings = [_readings(name.lower(), fields) for name in names]
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for reading in (each for own in readings for each in own):
        labels[reading.stem][reading.label] = reading.is_sure

    def merit(reading: Reading) -> tuple[bool, int, int]:
        group = labels[reading.stem]
        is_a_role_with_a_partner = reading.label in ROLE_NAMES and len(group) > 1
        return is_a_role_with_a_partner, sum(group.values()) if len(group) > 1 else 0, len(group)

    usable = ([each for each in own if each.is_sure or len(labels[each.stem]) > 1] for own in readings)
    return [max(own, key=merit, default=None) for own in usable]


def role_in(name: str) -> str:
    return (ROLE.findall(name.lower()) or [""])[-1]


def _readings(name: str, fields: PairFields) -> list[Reading]:
    """Only the last label counts, or train.en-fr.en would be a partner of train.en-de.en."""
    words = list(WORD.finditer(name))
    sure = [place for place, word in enumerate(words) if fields.is_label(word[0])]
    languages = [place for place in sure if words[place][0] not in ROLE_NAMES]
    readings = []
    if sure and sure[-1] not in languages:
        role = words[sure[-1]]
        readings.append(Reading(name[: role.start()] + name[role.end() :], role[0], True))

    for length in range(1, LONGEST_TAG + 1):
        for last in reversed(range(max(length - 1, *languages, 0), len(words))):
            start, end = words[last - length + 1].start(), words[last].end()
            label = name[start:end]
            is_sure = fields.is_label(label)
            if label not in ROLE_NAMES and (is_sure or _may_be_a_language(label)):
                readings.append(Reading(ROLE.sub("", name[:start] + name[end:]), label, is_sure))
    return readings


def _may_be_a_language(label: str) -> bool:
    """Not one of the thousands that have only three letters, as txt, tok and dev do."""
    return bool(re.match(r"[a-z]{2}(-|$)", tag_of(label))) and label != "md"
