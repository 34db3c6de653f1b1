"""Games for the adapters' tests, and a way to play them."""

import json
import random

import pytest

from arena_server.adapters.loading import LoadedGame
from arena_server.data.catalog.resolver import shipped_files
from arena_server.engine.inputs import random_move
from arena_server.engine.seeds import chosen_seed
from tests.support.games import game_source

_SEAT_COUNTS = {"fireworks": (2, 3, 4), "oh_hell": (3, 4)}
# The moves of these cannot be numbered, and this is the reason that an adapter must give.
UNNUMBERED = {
    "haggle": '"propose", whose input has text',
    "holdem": '"raise", whose input has more than 1000 values',
    "werewolf": '"whisper", whose input has text',
    "word_scouts": '"clue", whose input has text',
}
NUMBERED = [name for name in shipped_files() if name not in UNNUMBERED]
SHIPPED = [(name, players) for name in NUMBERED for players in _SEAT_COUNTS.get(name, (2,))]
each_shipped = pytest.mark.parametrize(("name", "players"), SHIPPED)

# Seats take turns, "b" is never legal on the first, and each step pays seat n (n + 1) * 10 ** step.
PAYDAY = game_source(
    {"players": [1, 8], "actions": ["a", "b"]},
    legal_actions="return state.n % state.players !== player ? [] : state.n ? ['a', 'b'] : ['a'];",
    step="""const rewards = Array.from({ length: state.players }, (_, seat) => (seat + 1) * 10 ** state.n);
        return { state, rewards, terminal: ++state.n === 4 };""",
)

# All seats but one pick at once, for two rounds. Each sees its own secret and the picks of the round before.
SEALED = game_source(
    {"players": [2, 8], "simultaneous": True, "actions": ["a", "b", "never"]},
    init="return { n: 0, picks: [], secrets: Array.from({ length: options.players }, () => random.int(1000)) };",
    legal_actions="return player === state.n + 1 && state.secrets.length > 2 ? [] : ['a', 'b'];",
    observe="return { secret: state.secrets[player], picks: state.picks };",
    step="""const rewards = action.map((pick) => (pick === 'b' ? 1 : 0));
        return { state: { ...state, n: state.n + 1, picks: action }, rewards, terminal: state.n === 1 };""",
)


def showing(*observations, top=""):
    """A game of one move, in which the seat sees one of these."""
    return game_source(
        {"players": 1},
        top=f"const SHOWN = {json.dumps(observations)}; {top}",
        init="return { n: 0, players: 1, shown: random.int(SHOWN.length) };",
        observe="return SHOWN[state.shown];",
        step="return { state, rewards: [0], terminal: true };",
    )


def started(env, seed=0):
    env.reset(seed=seed)
    return env


def written(folder, source):
    path = folder / f"game{len(list(folder.iterdir()))}.js"
    path.write_text(source)
    return path


def positions(loaded: LoadedGame, seed, choose=None):
    """Every position of one episode. `choose(position)` gives a move, and the default is a random one."""
    game, chooser, seed = loaded.game, random.Random(seed), chosen_seed(seed)
    position = game.start(seed, loaded.codec.players)
    yield position
    while not position.terminal:
        move = choose(position) if choose else random_move(game, position, chooser)
        position = game.advance(position, move, seed)
        yield position
