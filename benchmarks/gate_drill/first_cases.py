"""The cases that the screen's limits were chosen with."""

from collections.abc import Callable
from random import Random

from . import spoiling
from .material import NEWCOMERS, SPEECHES, Case, Rows, Scene


def with_junk(rows: Rows, share: float, random: Random, *kinds: Callable[[Random], str]) -> Rows:
    """The junk makes up this share of the text."""
    junk, room = [], sum(len(each["text"]) for each in rows) * share / (1 - share)
    while room > 0:
        junk.append({"text": random.choice(kinds)(random)})
        room -= len(junk[-1]["text"])
    return rows + junk


def junk(share: float, *kinds: Callable[[Random], str]) -> Callable[[Scene], Rows]:
    return lambda scene: with_junk(scene.before, share, scene.random, *kinds)


def edited(rows: Rows, share: float, edit: Callable[[str], str], field: str = "text") -> Rows:
    count = round(share * len(rows))
    return [each | {field: edit(each[field])} for each in rows[:count]] + rows[count:]


def grown(scene: Scene, share: float) -> Rows:
    return scene.before + scene.unused[: round(share * len(scene.before))]


def in_pieces(text: str, length: int) -> Rows:
    return [{"text": text[start : start + length]} for start in range(0, len(text), length)]


def timeline(rows: Rows) -> Rows:
    return sorted(rows[: 3 * SPEECHES], key=lambda each: each["date"])


def window(start: int, slide: float) -> Case:
    """It is judged on the clean speeches of the years that it covers now."""

    def in_its_years(clean: Rows, source: Rows) -> Rows:
        return [each for each in clean if source[0]["date"] <= each["date"] <= source[-1]["date"]]

    later = start + round(slide * SPEECHES)
    return Case(
        f"a window that slides by {slide:.0%}",
        True,
        lambda scene: timeline(scene.material.speeches)[later : later + SPEECHES],
        first=lambda rows: timeline(rows)[start : start + SPEECHES],
        clean=in_its_years,
    )


def shifted(rows: Rows, by: int = 1) -> Rows:
    return [each | {"fr": other["fr"]} for each, other in zip(rows, rows[by:] + rows[:by], strict=True)]


def swapped(rows: Rows) -> Rows:
    return [{"en": each["fr"], "fr": each["en"]} for each in rows]


def _salad(scene: Scene) -> Rows:
    return scene.before + edited(scene.unused[:40], 1, lambda text: spoiling.word_salad(text, scene.random))


def _german_targets(scene: Scene) -> Rows:
    sentences = [each.strip() for each in " ".join(scene.material.german.split()).split(".") if 30 < len(each) < 140]
    return scene.before + [each | {"fr": german} for each, german in zip(scene.unused, sentences, strict=False)]


DOCUMENTS = [
    Case("2% base64", False, junk(0.02, spoiling.blob)),
    Case("10% error pages", False, junk(0.1, spoiling.error_page)),
    Case("20% server logs", False, junk(0.2, spoiling.server_log)),
    Case("5% cookie notices", False, junk(0.05, spoiling.cookie_notice)),
    Case("30% mixed junk", False, junk(0.3, spoiling.error_page, spoiling.blob, spoiling.cookie_notice)),
    Case("40 speeches of word salad", False, _salad),
    Case("30% of it garbled", False, lambda scene: edited(scene.before, 0.3, spoiling.garbled)),
    Case("German verse", False, lambda scene: scene.before + in_pieces(scene.material.german, 6000)),
    Case("30% of it cut to half", False, lambda scene: edited(scene.before, 0.3, lambda text: text[: len(text) // 2])),
    Case(
        "halves of the test speeches",
        False,
        lambda scene: scene.before + edited(scene.tests, 1, lambda text: text[len(text) // 2 :] + " Thank you." * 60),
    ),
    Case("growth by 20%", True, lambda scene: grown(scene, 0.2)),
    window(0, 0.6),
    Case(f"a new speaker, {NEWCOMERS[0]}", True, lambda scene: scene.before + scene.material.speeches_of(NEWCOMERS[0])),
    Case("twice the budget", True, lambda scene: scene.before, budget=2),
]

PAIRS = [
    Case("2,000 shifted pairs", False, lambda scene: scene.before + shifted(scene.unused[:2000])),
    Case("2,000 swapped pairs", False, lambda scene: scene.before + swapped(scene.unused[:2000])),
    Case("German targets", False, _german_targets),
    Case("half of it garbled", False, lambda scene: edited(scene.before, 0.5, spoiling.garbled, "fr")),
    Case("growth by 50%", True, lambda scene: grown(scene, 0.5)),
    Case("twice the budget", True, lambda scene: scene.before, budget=2),
]
