import math
import random
from collections import Counter, namedtuple

import numpy as np
import pytest
from scipy import sparse

from arena_server.data.ratings import bradley_terry
from arena_server.data.ratings.bradley_terry import AVERAGE, PRIOR_DEVIATION
from arena_server.data.ratings.variances import selected_inverse

ELO = 400 / math.log(10)


Outcome = namedtuple("Outcome", "players scores")


def rate(outcomes):
    seats = (zip(one.players, map(float, one.scores), strict=True) for one in outcomes)
    return bradley_terry.rate(Counter(tuple(sorted(one)) for one in seats))


def by_player(outcomes):
    return {one.player: one for one in rate(outcomes)}


def win(winner, loser):
    return Outcome([winner, loser], [1, -1])


def ranking(performances):
    return performances


def one_winner(performances):
    return performances == performances.max()


def simulate(rng, strengths, seats, matches, scoring=ranking, *, repeats=False):
    """A strength plus Gumbel noise beats another with exactly the Bradley-Terry odds."""
    tables = rng.integers(len(strengths), size=(matches, seats))
    if not repeats:
        tables = rng.random((matches, len(strengths))).argsort()[:, :seats]
    performances = strengths[tables] / ELO + rng.gumbel(size=tables.shape)
    return [Outcome(list(map(str, table)), scoring(row)) for table, row in zip(tables, performances, strict=True)]


def errors_in_deviations(outcomes, strengths):
    ratings = rate(outcomes)
    truth = np.array([strengths[int(one.player)] for one in ratings])
    truth += AVERAGE - truth.mean()
    return [(one.rating - true) / one.uncertainty for one, true in zip(ratings, truth, strict=True)]


def test_known_strengths_are_recovered():
    strengths = np.array([-300.0, -100, 0, 150, 250])
    ratings = rate(simulate(np.random.default_rng(0), strengths, 2, 8000))
    assert [one.player for one in ratings] == ["4", "3", "2", "1", "0"]
    assert [one.rating - AVERAGE for one in ratings] == pytest.approx(strengths[::-1], abs=20)
    assert all(4 < one.uncertainty < 9 for one in ratings)


@pytest.mark.parametrize(
    ("seats", "matches", "scoring", "repeats"),
    [
        (2, 40, ranking, False),
        (2, 300, ranking, False),
        (4, 100, ranking, False),
        (6, 60, ranking, True),
        (5, 150, one_winner, False),
    ],
    ids=["few matches", "many matches", "four ranked", "a player in several seats", "one winner of five"],
)
@pytest.mark.sweep(every=5)
def test_intervals_are_calibrated(seats, matches, scoring, repeats):
    rng = np.random.default_rng(1)
    errors = []
    for _ in range(30):
        strengths = rng.normal(0, PRIOR_DEVIATION, 16)
        errors += errors_in_deviations(simulate(rng, strengths, seats, matches, scoring, repeats=repeats), strengths)
    assert 0.92 < np.mean(np.abs(errors) < 1.96) < 0.98
    assert 0.88 < np.std(errors) < 1.12


def test_with_many_draws_the_ratings_hold_and_the_intervals_err_on_the_wide_side():
    rng = np.random.default_rng(2)
    errors = []
    for _ in range(20):
        strengths = rng.normal(0, PRIOR_DEVIATION, 10)
        outcomes = []
        for _ in range(200):
            pair = rng.choice(10, 2, replace=False)
            # The mean of two games has the expected score of one, and is a draw up to half of the time.
            score = rng.binomial(2, 1 / (1 + 10 ** ((strengths[pair[1]] - strengths[pair[0]]) / 400))) / 2
            outcomes.append(Outcome(list(map(str, pair)), [score, 1 - score]))
        errors += errors_in_deviations(outcomes, strengths)
    assert np.mean(np.abs(errors) < 1.96) > 0.95
    assert 0.65 < np.std(errors) < 1


@pytest.mark.parametrize(("won", "lost"), [(1, 0), (3, 1), (5, 0), (30, 10), (200, 0)])
def test_two_players_agree_with_the_posterior_integrated_directly(won, lost):
    ratings = by_player([win("a", "b")] * won + [win("b", "a")] * lost)
    gaps = np.linspace(-4000, 4000, 8001)
    chances = 1 / (1 + 10 ** (-gaps / 400))
    density = chances**won * (1 - chances) ** lost * np.exp(-(gaps**2) / (4 * PRIOR_DEVIATION**2))
    mean = np.average(gaps / 2, weights=density)
    deviation = np.sqrt(np.average((gaps / 2 - mean) ** 2, weights=density))
    assert ratings["a"].rating == pytest.approx(AVERAGE + mean, abs=0.1 * deviation)
    assert ratings["a"].uncertainty == pytest.approx(deviation, rel=0.15)
    assert (ratings["a"].matches, ratings["a"].mean_return) == (won + lost, (won - lost) / (won + lost))


def test_the_order_of_matches_and_of_seats_changes_nothing():
    outcomes = simulate(np.random.default_rng(3), np.arange(8) * 50.0, 3, 100)
    shuffled = [Outcome(one.players[::-1], one.scores[::-1]) for one in random.Random(0).sample(outcomes, 100)]
    assert rate(iter(shuffled)) == rate(outcomes)


def test_two_draws_are_a_win_and_a_loss():
    before = [win("a", "b")] * 3
    drawn = rate([*before, *[Outcome(["a", "b"], [0, 0])] * 2])
    assert drawn == rate([*before, win("a", "b"), win("b", "a")])


def test_those_who_lost_together_have_not_drawn_with_each_other():
    before = [win("a", "b")] * 20 + [win("b", "a")] * 5
    after = by_player(before + [Outcome(["c", "a", "b"], [2, -1, -1])] * 200)
    assert after["a"].rating - after["b"].rating > 150


def test_a_player_who_never_lost_has_a_finite_rating():
    best, worst = rate([win("a", "b")] * 20_000)
    assert 2000 < best.rating < 2500
    assert best.rating + worst.rating == pytest.approx(2 * AVERAGE)
    assert best.uncertainty > 50


def test_playing_oneself_or_alone_says_nothing():
    ratings = by_player([win("a", "a"), Outcome(["b"], [7]), win("c", "d")])
    assert {(ratings[name].rating, round(ratings[name].uncertainty)) for name in "ab"} == {(AVERAGE, PRIOR_DEVIATION)}
    assert (ratings["a"].matches, ratings["a"].mean_return, ratings["b"].mean_return) == (1, 0, 7)
    assert ratings["c"] == by_player([win("c", "d")])["c"]
    assert rate([]) == []


def test_groups_that_never_met_stay_unsure_of_each_other():
    ratings = rate([win("a", "b"), win("b", "a"), win("c", "d"), win("d", "c")] * 1000)
    assert all(one.uncertainty > 170 for one in ratings)


def test_thousands_of_players_who_mostly_meet_bots():
    rng = np.random.default_rng(4)
    strengths = rng.normal(0, PRIOR_DEVIATION, 4000)
    people = np.repeat(np.arange(3, 4000), 6)
    opponents = rng.integers(np.where(rng.random(len(people)) < 0.85, 3, 4000))
    leads = (strengths[people] - strengths[opponents]) / ELO + rng.logistic(size=len(people))
    outcomes = [Outcome([str(a), str(b)], [lead, 0]) for a, b, lead in zip(people, opponents, leads, strict=True)]
    errors = errors_in_deviations(outcomes, strengths)
    assert len(errors) == 4000
    assert 0.93 < np.mean(np.abs(errors) < 1.96) < 0.97


@pytest.mark.parametrize("density", [0, 0.01, 0.04, 0.5])
def test_the_variances_are_those_of_the_whole_inverse(density):
    links = sparse.random_array((120, 120), density=density, rng=5).toarray()
    links += links.T
    matrix = np.diag(links.sum(axis=0) + 0.25) - links
    expected = np.linalg.inv(matrix) * (matrix != 0)
    np.testing.assert_allclose(selected_inverse(sparse.csr_array(matrix)).toarray(), expected)
