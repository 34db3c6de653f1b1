"""The shipped games' codecs on episodes that inference never saw. ARENA_SOAK=2000 plays that many of each kind."""

import os
import random

import orjson
import pytest

from arena_server.adapters.loading import LoadedGame
from arena_server.agents.registry import Context, agent_named, checked_bot
from arena_server.data.catalog.resolver import find_game
from arena_server.engine.information_state import InfoState
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.state import move_of
from tests.adapters.support import NUMBERED, SHIPPED, each_shipped, positions

SOAK = int(os.environ.get("ARENA_SOAK", "0"))
pytestmark = [pytest.mark.usefixtures("one_worker")] + [pytest.mark.timeout(0)] * bool(SOAK)


class Ledger:
    """Encodes each view, and holds that no two observations share a vector."""

    def __init__(self, codec):
        self.codec = codec
        self.known = set()
        self.vectors = set()

    def check(self, position):
        for observation, legal in zip(position.observations, position.legal_actions, strict=True):
            assert sorted(self.codec.actions[index] for index in self.codec.mask(legal).nonzero()[0]) == sorted(legal)
            if (text := hash(orjson.dumps(observation, option=orjson.OPT_SORT_KEYS))) not in self.known:
                vector = self.codec.encode(observation)
                assert (vector.shape, vector.dtype) == ((self.codec.size,), "float32")
                self.known.add(text)
                self.vectors.add(hash(vector.tobytes()))
                assert len(self.vectors) == len(self.known), observation


def test_every_seat_count_is_listed(worker):
    counts = {name: find_game(name).spec.load(worker).meta.seat_counts for name in NUMBERED}
    assert [(name, players) for name in counts for players in counts[name]] == SHIPPED


@each_shipped
@pytest.mark.sweep(every=3)
def test_random_play(name, players):
    loaded = LoadedGame.named(name, players)
    ledger, episodes, steps = Ledger(loaded.codec), 0, 0
    while episodes < SOAK or steps < 150:
        for position in positions(loaded, f"fresh {episodes}"):
            ledger.check(position)
            steps += 1
        episodes += 1
    assert len(ledger.vectors) >= 10


@pytest.mark.parametrize(("name", "players"), SHIPPED if SOAK else [("connect_four", 2), ("goofspiel", 2)])
def test_play_by_search(name, players):
    loaded = LoadedGame.named(name, players)
    game, ledger, chooser = loaded.game, Ledger(loaded.codec), random.Random(0)
    bots = [checked_bot(agent_named("mcts:easy"), Context(game, players)) for _ in range(players)]
    for number in range(1 + SOAK // 500):
        seed = chosen_seed(f"search {number}")
        position = game.start(seed, players)
        info_states = [InfoState.opening(game.meta, position, seat) for seat in range(players)]
        while not position.terminal:
            choices = [
                bot.decide(info_state, chooser).action if info_state.view.legal_actions else None
                for bot, info_state in zip(bots, info_states, strict=True)
            ]
            move = move_of(game.meta, choices)
            position = game.advance(position, move, seed)
            info_states = [info_state.after(game.meta, move, position) for info_state in info_states]
            ledger.check(position)
    assert len(ledger.vectors) >= 2


@pytest.mark.parametrize("players", [2, 3, 4])
def test_fireworks_played_by_seats_that_see_their_own_cards(players):
    """High stacks, an empty deck and short hands, none of which random play reaches."""

    def choose(position):
        [seat] = position.movers
        seen, legal = position.observations[(seat + 1) % players], position.legal_actions[seat]
        cards = [held["card"] for held in seen["hands"][seat]]
        fits = [slot for slot, (colour, rank) in enumerate(cards) if seen["stacks"][colour] == int(rank) - 1]
        spent = [slot for slot, (colour, rank) in enumerate(cards) if seen["stacks"][colour] >= int(rank)]
        wishes = [f"play {slot}" for slot in fits] + [f"discard {slot}" for slot in spent] + legal[::-1]
        return next(action for action in wishes if action in legal)

    loaded = LoadedGame.named("fireworks", players)
    ledger, best, decks = Ledger(loaded.codec), 0, set()
    for number in range(3 + SOAK // 10):
        for position in positions(loaded, number, choose):
            ledger.check(position)
        best = max(best, sum(position.observations[0]["stacks"].values()))
        decks.add(position.observations[0]["deck_size"])
    assert best >= 20
    assert 0 in decks


@pytest.mark.parametrize("attacks", [True, False])
def test_card_duel_with_turns_as_full_as_they_can_be(attacks):
    chooser = random.Random(0)

    def choose(position):
        legal = position.legal_actions[position.movers[0]]
        blows = [action for action in legal if action.startswith("attack")]
        others = [action for action in legal if action != "end" and action not in blows]
        return chooser.choice(others or (attacks and blows) or ["end"])

    loaded = LoadedGame.named("card_duel", 2)
    ledger, longest = Ledger(loaded.codec), 0
    for number in range(2 + SOAK // 10):
        for position in positions(loaded, number, choose):
            ledger.check(position)
            longest = max(longest, len(position.observations[0]["you"]["last_turn"]))
    assert longest >= 6


def test_the_longest_bidding_in_liars_dice():
    loaded = LoadedGame.named("liars_dice", 2)
    *_, last = positions(loaded, 0, lambda position: position.legal_actions[position.movers[0]][0])
    assert len(last.observations[0]["bids"]) == 12
    Ledger(loaded.codec).check(last)
