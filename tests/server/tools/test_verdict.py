import pytest

from tests.support.server import Person


@pytest.mark.parametrize(
    ("game", "other", "others_win"),
    [
        ("kuhn_poker", "random", True),
        ("kuhn_poker", "open", False),
        ("fireworks", "random", False),
        ("openspiel:chess", "random", True),
        ("openspiel:hanabi", "random", False),
    ],
)
def test_a_resignation_has_a_winner_only_among_rivals(server, game, other, others_win):
    person = Person(server)
    person.start_match(environment=game, seats=["human", other])
    assert person.state()["match"]["others_win"] is False
    person.leave_match()
    assert person.state()["match"]["others_win"] is others_win
    assert [match["others_win"] for match in person.list_finished_matches()["matches"]] == [others_win]
