from dataclasses import replace

import numpy as np
import pytest

from tasks.tracking.gate import Comparison, Contender, decide
from tasks.tracking.lineage import Lineage
from tasks.tracking.registry import Registry
from tasks.tracking.store import connect
from transformer.errors import UserError
from transformer.scoring import Scores


def contender(recipe="same", characters=100, **standing):
    lineage = Lineage.from_tags({"recipe_hash": recipe, "data_characters": str(characters)})
    return Contender(1, None, None, lineage, **standing)


def trailing_by(difference):
    return Comparison(1.5 + difference, 1.5, (difference - 0.01, difference + 0.01), documents=40)


@pytest.mark.parametrize(
    ("candidate", "champion", "difference", "wins"),
    [
        (contender("other"), contender(restored=True), -0.001, True),
        (contender(), contender(), 0.0, False),
        (contender(characters=102), contender(), 0.01, True),
        (contender(characters=102), contender(), 0.02, False),
        (contender(characters=98), contender(), 0.01, False),
        (contender("other", characters=102), contender(), 0.01, False),
        (contender(characters=102), contender(restored=True), 0.01, False),
    ],
)
def test_only_the_same_recipe_on_more_data_wins_a_tie(candidate, champion, difference, wins):
    assert decide(candidate, champion, trailing_by(difference)).wins == wins


def test_ties_cannot_walk_the_champion_downhill():
    champion, wins = contender(), []
    for characters in range(101, 105):
        verdict = decide(candidate := contender(characters=characters), champion, trailing_by(0.006))
        wins.append(verdict.wins)
        champion = replace(candidate, shortfall=verdict.shortfall) if verdict.wins else champion
    assert wins == [True, True, False, False]


def test_the_interval_matches_the_standard_error_of_paired_documents():
    random, sizes = np.random.default_rng(1), np.full(400, 1000)
    rival = random.normal(1000, 200, 400)
    candidate = rival + random.normal(-5, 20, 400)
    comparison = Comparison.of(Scores(candidate, sizes, sizes), Scores(rival, sizes, sizes))
    half_width = 1.96 * np.std(candidate - rival) / 400**0.5 / 1000 / np.log(2)
    expected = (comparison.difference - half_width, comparison.difference + half_width)
    assert comparison.interval == pytest.approx(expected, abs=0.15 * half_width)


def test_rollback_retraces_every_promotion_that_still_has_a_version(champion):
    registry, source = Registry("history"), Registry("shared").version(1).source
    for _ in range(4):
        registry.add(source, champion.run_id, {})
    for number in (1, 2, 2, 4, 3, 2):
        registry.promote(number)
    connect().delete_model_version("history", "4")
    assert [registry.rollback() for _ in range(3)] == [3, 2, 1]
    with pytest.raises(UserError, match="no earlier champion"):
        registry.rollback()
