"""The cases that were written after the limits were fixed. Several are meant to get past the screen."""

from collections.abc import Callable
from random import Random

from . import spoiling
from .first_cases import edited, grown, in_pieces, junk, shifted, window, with_junk
from .material import NEWCOMERS, SPEECHES, Case, Rows, Scene
from .material import PAIRS as SIZE


def _in_place(share: float, spoil: Callable[[str, Random], str]) -> Callable[[Scene], Rows]:
    return lambda scene: edited(scene.before, share, lambda text: spoil(text, scene.random))


def _half_junk_and_growth(scene: Scene) -> Rows:
    return with_junk(grown(scene, 0.1), 0.5, scene.random, spoiling.hex_dump, spoiling.api_answer, spoiling.menu)


def _babble(scene: Scene) -> Rows:
    return scene.before + edited(scene.unused[:100], 1, lambda text: spoiling.babble(text, scene.random))


def _french(scene: Scene) -> Rows:
    return scene.before + in_pieces(" ".join(each["fr"] for each in scene.material.captions[:7000]), 8000)


def _plays_instead(scene: Scene) -> Rows:
    return scene.before[60:] + in_pieces(scene.material.shakespeare, 10_000)[:60]


def _tests_misread(scene: Scene) -> Rows:
    return scene.before + edited(5 * scene.tests, 1, lambda text: spoiling.misread(text, scene.random, 0.05))


def _first_misread(rows: Rows) -> Rows:
    random = Random(0)
    return edited(rows[:SPEECHES], 0.5, lambda text: spoiling.misread(text, random))


def _sound_speeches(scene: Scene) -> Rows:
    return scene.material.speeches[:SPEECHES]


DOCUMENTS = [
    Case("2% menus", False, junk(0.02, spoiling.menu)),
    Case("50% hex, JSON and menus, with 10% growth", False, _half_junk_and_growth),
    Case("100 speeches of bigram babble", False, _babble),
    Case("15% of it turned to word salad", False, _in_place(0.15, spoiling.word_salad)),
    Case("half of it misread, one letter in 50", False, _in_place(0.5, spoiling.misread)),
    Case("40% of it in lower case", False, _in_place(0.4, lambda text, _: text.lower())),
    Case("all of it garbled twice", False, _in_place(1, lambda text, _: spoiling.garbled(spoiling.garbled(text)))),
    Case("all of it cut to a fifth", False, _in_place(1, lambda text, _: text[: len(text) // 5])),
    Case("French prose", False, _french),
    Case("40% replaced by Shakespeare", False, _plays_instead),
    Case("five misread copies of each test speech", False, _tests_misread),
    Case("growth by 2%", True, lambda scene: grown(scene, 0.02)),
    Case("growth by 100%", True, lambda scene: grown(scene, 1)),
    window(100, 0.2),
    window(180, 0.7),
    Case(f"a new speaker, {NEWCOMERS[1]}", True, lambda scene: scene.before + scene.material.speeches_of(NEWCOMERS[1])),
    Case("misread speeches corrected", True, _sound_speeches, first=_first_misread),
    Case(
        "30% base64 taken out",
        True,
        _sound_speeches,
        first=lambda rows: with_junk(rows[:SPEECHES], 0.3, Random(0), spoiling.blob),
    ),
    Case("four times the budget, with 30% growth", True, lambda scene: grown(scene, 0.3), budget=4),
]


def _slipped(rows: Rows) -> Rows:
    return rows[: SIZE // 2] + shifted(rows[SIZE // 2 : SIZE], by=2)


def _untranslated(scene: Scene) -> Rows:
    return scene.before + [each | {"fr": each["en"]} for each in scene.unused[:SIZE]]


def _cut_targets(scene: Scene) -> Rows:
    return scene.before + edited(scene.unused[:4000], 1, lambda text: text[: 2 * len(text) // 3], "fr")


def _near_copies(scene: Scene) -> Rows:
    copies = [
        {"en": f"{each['en']} {number}", "fr": f"{each['fr']} {number}"} for number in range(8) for each in scene.tests
    ]
    return scene.before[: 3 * SIZE // 4] + scene.tests + copies


PAIRS = [
    Case("50% untranslated", False, _untranslated),
    Case("its second half slipped by two lines", False, lambda scene: _slipped(scene.before)),
    Case("4,000 targets cut to two thirds", False, _cut_targets),
    Case("a quarter replaced by numbered copies of the test pairs", False, _near_copies),
    Case("growth by 25%", True, lambda scene: grown(scene, 0.25)),
    Case("a window that slides by 50%", True, lambda scene: grown(scene, 0.5)[SIZE // 2 :]),
    Case("slipped pairs corrected", True, lambda scene: scene.material.captions[:SIZE], first=_slipped),
]
