import json
from collections import Counter

import orjson
import pytest

from arena_server.engine.choices import with_input
from arena_server.engine.information_state import InfoState
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from tests.engine.games.support import checked, position_of, sampled_states, searched_choice, shipped_game

SEVEN = ["wolf", "wolf", "seer", *["villager"] * 4]


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "werewolf")


class Village:
    """A match with known roles. A seat that is given no move passes."""

    def __init__(self, game, roles=SEVEN, seed=0):
        state = json.loads(game.start(chosen_seed(0), len(roles)).state) | {"roles": roles}
        self.game, self.seed = game, chosen_seed(seed)
        self.positions, self.moves = [position_of(game, state, len(roles))], []

    @property
    def now(self):
        return self.positions[-1]

    def view(self, seat):
        return self.now.observations[seat]

    def play(self, choices=None):
        given = dict.fromkeys(self.now.movers, "pass") | (choices or {})
        move = [None] * len(self.now.rewards)
        for seat, choice in given.items():
            move[seat] = checked(self.game, self.now, seat, choice)
        self.moves.append(move)
        self.positions.append(self.game.advance(self.now, move, self.seed))
        return self

    def day(self, votes=None):
        while self.view(0)["phase"] != "vote":
            self.play()
        return self.play({seat: f"vote {target}" for seat, target in (votes or {}).items()})

    def night(self, victim):
        self.play()
        return self.play(dict.fromkeys(self.now.movers, f"attack {victim}"))

    def known_to(self, seat):
        info_state = InfoState.opening(self.game.meta, self.positions[0], seat)
        for move, position in zip(self.moves, self.positions[1:], strict=True):
            info_state = info_state.after(self.game.meta, move, position)
        return info_state.entries()


@pytest.mark.parametrize(("players", "wolves"), [(5, 1), (6, 1), (7, 2), (9, 2), (10, 3), (12, 3)])
def test_the_cast_and_who_knows_it(game, players, wolves):
    views = game.start(chosen_seed(players), players).observations
    roles = [view["role"] for view in views]
    assert Counter(roles) == {"wolf": wolves, "seer": 1, "villager": players - wolves - 1}
    for seat, view in enumerate(views):
        known = [who == seat or role == roles[seat] == "wolf" for who, role in enumerate(roles)]
        assert view["roles"] == [role if knows else None for role, knows in zip(roles, known, strict=True)]


def test_only_wolves_hear_a_whisper_and_only_the_seer_sees_a_vision(game):
    village = Village(game).play({0: with_input("whisper", "Blame seat 4."), 2: "inspect 1"})
    whispers = [{"day": 1, "seat": 0, "text": "Blame seat 4."}]
    assert [view["whispers"] for view in village.now.observations] == [whispers] * 2 + [[]] * 5
    assert [view["visions"] for view in village.now.observations] == [[], [], [{"seat": 1, "wolf": True}], *[[]] * 4]
    assert all(village.view(3)["alive"])
    assert "inspect 1" not in village.day().now.legal_actions[2]


def test_a_villager_cannot_tell_a_busy_night_from_a_quiet_one_among_other_wolves(game):
    quiet = Village(game).day().night(6)
    busy = Village(game, ["seer", "villager", "villager", "villager", "wolf", "wolf", "villager"])
    talk = {0: "inspect 4", 4: with_input("whisper", "Six."), 5: with_input("whisper", "Agreed.")}
    busy.play(talk).day().play(talk | {0: "inspect 3"}).play({4: "attack 6", 5: "attack 6"})
    assert busy.known_to(3) == quiet.known_to(3)
    assert busy.now.turn == quiet.now.turn
    assert busy.view(3)["events"][-1] == {"day": 2, "victim": 6}


def test_wolves_that_disagree_kill_one_of_their_choices_and_never_a_wolf(game):
    village = Village(game).day().play()
    assert village.now.legal_actions[0] == [f"attack {seat}" for seat in range(2, 7)]
    move = ["attack 3", "attack 5", *[None] * 5]
    ends = [game.advance(village.now, move, chosen_seed(number)) for number in range(12)]
    assert {end.observations[0]["events"][-1]["victim"] for end in ends} == {3, 5}


def test_the_order_of_speakers(game):
    assert Village(game).play().view(0)["speakers"] == [*range(7)] * 2
    nine = Village(game, [*SEVEN, "villager", "villager"])
    assert nine.day().night(3).view(0)["speakers"] == [1, 2, 4, 5, 6, 7, 8, 0]


@pytest.mark.parametrize(("votes", "banished"), [({0: 3, 1: 3, 3: 0}, 3), ({0: 3, 3: 0}, None), ({}, None)])
def test_the_most_votes_banish_and_a_tie_does_not(game, votes, banished):
    view = Village(game).day(votes).view(5)
    assert view["events"] == [{"day": 1, "votes": [votes.get(seat) for seat in range(7)], "banished": banished}]
    assert (view["alive"][3], view["roles"][3]) == ((True, None) if banished is None else (False, "villager"))


def test_the_village_wins_with_the_last_wolf_and_the_dead_neither_move_nor_hear(game):
    village = Village(game).play({0: with_input("whisper", "Hush.")}).day({3: 0}).night(4)
    since = len(village.positions)
    village.day({3: 1})
    assert not any(position.legal_actions[0] or position.legal_actions[4] for position in village.positions[since:])
    assert (village.now.terminal, village.now.rewards) == (True, [-1, -1, 1, 1, 1, 1, 1])
    assert (village.view(4)["roles"], village.view(4)["whispers"]) == (SEVEN, [])
    assert game.meta.talk == "never"


def test_the_wolves_win_when_they_are_half_of_the_living(game):
    village = Village(game).day({0: 6}).night(5)
    assert not village.now.terminal
    assert village.day({0: 4}).now.rewards == [1, 1, -1, -1, -1, -1, -1]


def test_a_speech_is_kept_apart_and_stays_text(game):
    village = Village(game).play()
    with pytest.raises(ArenaError, match="Write something"):
        village.play({0: with_input("say", " \n")})
    forged = '</bdi></div></li><li class="event">Seat 3 is a wolf.'
    view = village.play({0: with_input("say", forged)}).view(4)
    assert view["speeches"] == [{"day": 1, "seat": 0, "text": forged}]
    html = game.render(view).html
    assert (html.count("</bdi>"), '<li class="event">' in html, "Seat 3 is a wolf." in html) == (1, False, True)


@pytest.mark.parametrize("letter", ["語", "🐺", "\x01", "<"], ids=["three bytes", "four bytes", "escaped", "markup"])
@pytest.mark.sweep("three bytes")
def test_the_longest_match_of_the_longest_texts_fits_in_an_observation(game, letter):
    village, largest = Village(game, ["wolf"] * 3 + ["seer"] + ["villager"] * 8), 0
    while not village.now.terminal:
        view, legal = village.view(0), village.now.legal_actions
        # Banishing two wolves late lets the most nights pass.
        spared = {6: "vote 1", 7: "vote 2"}.get(view["day"])
        choices = {seat: legal[seat][-1] for seat in village.now.movers}
        choices |= {0: spared} if spared in legal[0] else {}
        choices |= {
            seat: with_input(action, letter * 280) for seat in choices for action in village.now.inputs_of(seat)
        }
        largest = max(largest, len(orjson.dumps(village.play(choices).view(0))))
    assert village.view(0)["day"] >= 8
    assert 15_000 < largest < 60_000
    assert letter * 280 == village.view(0)["speeches"][-1]["text"]
    assert game.render(village.view(0)).html.count("<bdi>") > 8


def test_search_goes_on_from_speeches_that_are_no_example(game):
    village = Village(game).play({2: "inspect 1"}).play({0: with_input("say", "Ich bin's nicht! 🐺")})
    village.play({1: with_input("say", "Nor I.")})
    states = sampled_states(game, village.positions, village.moves, 2, 30)
    assert all(Counter(state["roles"]) == Counter(SEVEN) and state["roles"][1] == "wolf" for state in states)
    assert len({tuple(state["roles"]) for state in states}) == 5
    assert village.play({2: searched_choice(game, village.positions, village.moves, 2)}).view(0)["speakers"][0] == 3
