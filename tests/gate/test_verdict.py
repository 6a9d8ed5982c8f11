import numpy as np
import pytest

from tasks.gate.comparison import Comparison, Texts
from tasks.gate.verdict import Evidence, Verdict, decide, held_to_required_score
from tasks.metrics.tally import BITS_PER_BYTE, CHRF, Tally
from tasks.recipes.gate_settings import GateConfig
from tasks.tracking.tags import VersionState


def documents(count):
    return Texts([str(number) for number in range(count)])


def trailing_by(difference, spread=0.005, count=40):
    """Of a champion at 1.5 bits per byte, so the tolerance is 0.015."""
    return Comparison(1.5 + difference, 1.5, (difference - spread, difference + spread), documents(count))


def verdict(whole, old=None, gained=False, tolerance=0.01, **state):
    return decide(Evidence(whole, old, gained), "version 1", VersionState(**state), tolerance)


@pytest.mark.parametrize(
    ("whole", "is_tie"),
    [
        (trailing_by(-0.01), True),
        (trailing_by(0.01), True),
        (trailing_by(-0.1, 0.2), True),
        (trailing_by(-0.02), False),
    ],
)
def test_a_tie_goes_to_new_text_unless_a_rollback_chose_the_champion(whole, is_tie):
    assert verdict(whole, gained=True).wins
    assert verdict(whole).wins == verdict(whole, gained=True, restored=True).wins == (not is_tie)


def test_a_clear_loss_on_all_texts_is_refused_however_well_the_old_ones_go():
    assert not verdict(trailing_by(0.02), trailing_by(-0.1, count=10), gained=True).wins
    assert verdict(trailing_by(0.02, 0.05), trailing_by(-0.1, count=10), gained=True).wins


def test_a_wide_interval_excuses_no_loss_on_old_texts_or_where_none_is_old():
    assert not verdict(trailing_by(0, 0.1), trailing_by(0.02, 0.1, count=10), gained=True).wins
    assert not verdict(trailing_by(0.02, 0.1), gained=True).wins
    assert verdict(trailing_by(0.02, 0.1), gained=True, tolerance=0.02).wins


@pytest.mark.parametrize(
    ("slid", "old_texts", "on_all", "wins"),
    [(0.6, 3, -0.1, True), (0, 3, -0.1, False), (0.6, 30, -0.1, False), (0.6, 3, 0.001, False)],
)
def test_a_slide_excuses_what_chance_can_do_to_a_few_old_texts(slid, old_texts, on_all, wins):
    evidence = Evidence(trailing_by(on_all), trailing_by(0.045, count=old_texts), has_gained=True, slid=slid)
    assert decide(evidence, "version 1", VersionState(), 0.01).wins == wins


@pytest.mark.parametrize("on_all", [0.006, -0.5])
def test_promotions_cannot_walk_the_champion_downhill(on_all):
    shortfall, wins = 0, []
    for _ in range(4):
        result = verdict(trailing_by(on_all), trailing_by(0.006, count=10), gained=True, shortfall=shortfall)
        wins.append(result.wins)
        shortfall = result.shortfall if result.wins else shortfall
    assert wins == [True, True, False, False]
    assert "trails the best champion so far by 1.2%" in result.reason


def test_the_interval_matches_the_standard_error_of_paired_documents():
    random, sizes = np.random.default_rng(1), np.full(400, 1000)
    rival = random.normal(1000, 200, 400)
    ours = rival + random.normal(-5, 20, 400)
    tallies = (Tally(BITS_PER_BYTE, np.column_stack([bits, sizes])) for bits in (ours, rival))
    comparison = Comparison.of(*tallies, documents(400))
    half_width = 1.96 * np.std(ours - rival) / 400**0.5 / 1000
    expected = (comparison.difference - half_width, comparison.difference + half_width)
    assert comparison.interval == pytest.approx(expected, abs=0.15 * half_width)


def test_cutting_documents_into_passages_buys_no_narrower_interval():
    ours, rival = (Tally(BITS_PER_BYTE, np.column_stack([bits, np.ones(9)])) for bits in (np.arange(9), np.ones(9)))
    places = list(range(9)) * 20
    cut = Comparison.of(ours[places], rival[places], documents(9)[places])
    assert cut.interval == pytest.approx(Comparison.of(ours, rival, documents(9)).interval)


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (documents(8), "8 unseen documents"),
        (documents(2), "only 2 unseen documents"),
        (Texts(["a"] * 10), "10 unseen passages of only 1 document"),
        (Texts(list("abcdefghi"), are_parts=True), "9 unseen passages of 9 documents"),
        (Texts(["a"] * 10, "pair", held_out=False), "10 training pairs (none is held out)"),
    ],
)
def test_a_verdict_counts_documents(texts, words):
    assert str(texts) == words


def test_a_clear_win_is_no_credit_against_later_ties():
    assert verdict(trailing_by(-0.5), shortfall=0.004).shortfall == 0


def chrf(score):
    return Comparison(score, 50, (score - 51, score - 49), documents(40), CHRF)


def test_a_higher_chrf_wins_and_a_lower_one_loses():
    assert [verdict(chrf(score), gained=True).wins for score in (55, 45)] == [True, False]


@pytest.mark.parametrize(
    ("comparison", "required", "wins"),
    [(chrf(55), 54, True), (chrf(55), 56, False), (trailing_by(-0.1), 1.45, True), (trailing_by(-0.1), 1.35, False)],
)
def test_nothing_worse_than_the_required_score_is_promoted(comparison, required, wins):
    result = held_to_required_score(Verdict(True, "", comparison), GateConfig(required_score=required))
    assert (result.wins, "misses the required score" in result.reason) == (wins, not wins)
