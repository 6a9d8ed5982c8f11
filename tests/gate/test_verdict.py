import numpy as np
import pytest

from tasks.gate.comparison import Comparison
from tasks.gate.verdict import Candidate, Champion, decide
from tasks.metrics.tally import BITS_PER_BYTE, CHRF, Tally
from tasks.tracking.tags import Lineage


def lineage(recipe, characters):
    return Lineage.from_tags({"recipe_hash": recipe, "data_characters": str(characters)})


def candidate(recipe="same", characters=100):
    return Candidate(lineage(recipe, characters), None, None)


def holder(characters=100, **state):
    return Champion(lineage("same", characters), None, None, 1, **state)


def trailing_by(difference):
    return Comparison(1.5 + difference, 1.5, (difference - 0.01, difference + 0.01), examples=40)


@pytest.mark.parametrize(
    ("newcomer", "champion", "difference", "wins"),
    [
        (candidate("other"), holder(restored=True), -0.001, True),
        (candidate(), holder(), 0.0, False),
        (candidate(characters=102), holder(), 0.01, True),
        (candidate(characters=102), holder(), 0.02, False),
        (candidate(characters=98), holder(), 0.01, False),
        (candidate("other", characters=102), holder(), 0.01, False),
        (candidate(characters=102), holder(restored=True), 0.01, False),
    ],
)
def test_only_the_same_recipe_on_more_data_wins_a_tie(newcomer, champion, difference, wins):
    assert decide(newcomer, champion, trailing_by(difference)).wins == wins


def test_ties_cannot_walk_the_champion_downhill():
    champion, wins = holder(), []
    for characters in range(101, 105):
        verdict = decide(candidate(characters=characters), champion, trailing_by(0.006))
        wins.append(verdict.wins)
        champion = holder(characters, shortfall=verdict.shortfall) if verdict.wins else champion
    assert wins == [True, True, False, False]


def test_the_interval_matches_the_standard_error_of_paired_documents():
    random, sizes = np.random.default_rng(1), np.full(400, 1000)
    rival = random.normal(1000, 200, 400)
    ours = rival + random.normal(-5, 20, 400)
    comparison = Comparison.of(*(Tally(BITS_PER_BYTE, np.column_stack([bits, sizes])) for bits in (ours, rival)))
    half_width = 1.96 * np.std(ours - rival) / 400**0.5 / 1000
    expected = (comparison.difference - half_width, comparison.difference + half_width)
    assert comparison.interval == pytest.approx(expected, abs=0.15 * half_width)


def test_a_clear_win_is_no_credit_against_later_ties():
    assert decide(candidate(), holder(shortfall=0.004), trailing_by(-0.5)).shortfall == 0


def test_a_higher_chrf_wins_and_a_lower_one_loses():
    verdicts = [decide(candidate(), holder(), Comparison(score, 50, (-1, 1), 40, CHRF)) for score in (55, 45)]
    assert [verdict.wins for verdict in verdicts] == [True, False]
