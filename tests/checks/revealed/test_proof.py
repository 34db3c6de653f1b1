"""The proof, against the rule as it is written and against OpenSpiel's tree sizes."""

import json
import random
from collections import defaultdict
from itertools import product

import pytest

from arena_server.checks.depth import DEPTHS
from arena_server.checks.revealed.search import SCRIPTS, Search
from arena_server.checks.runner import Runner
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.worker import Worker
from tests.checks.revealed.support import FOLDER, card_game
from tests.support.games import shipped_source

_TURNS = 4
_FACTS = ["state.coins[0]", "state.coins[1]", "state.coins[0] ^ state.coins[1]", "state.moves[0]", "state.moves.at(-1)"]


@pytest.fixture(scope="module")
def searcher():
    with Worker(extensions=SCRIPTS) as worker:
        yield worker


def prove(worker, source):
    game = JavaScriptGame.load(worker, source)
    search = Search(Runner(worker, game.program, CpuBudget(500)), game.meta, [game.meta.usual_seat_count])
    return search.prove(DEPTHS["full"].proof_steps)


def random_game(rng):
    """Three seats. Each step reveals some facts to some seats, and each seat's view shows one from some turn on."""

    def reveals():
        told = (f"reveal({rng.choice(_FACTS)}, {rng.sample(range(3), rng.randint(1, 3))});" for _ in range(4))
        return " ".join(told)

    steps = " ".join(f"if (state.moves.length === {turn}) {{ {reveals()} }}" for turn in range(1, _TURNS))
    shown = ", ".join(f"state.moves.length >= {rng.randint(2, _TURNS)} ? {rng.choice(_FACTS)} : 0" for _ in range(3))
    return card_game(
        {"players": 3},
        init="return { coins: [random.int(2), random.int(2)], moves: [] };",
        legal_actions="return state.moves.length % 3 === player ? ['a', 'b'] : [];",
        observe=f"return [{shown}][player];",
        step=f"""state.moves.push(action); {steps}
          return {{ state, rewards: [0, 0, 0], terminal: state.moves.length === {_TURNS} }};""",
    )


def keeps_the_rule(worker, source):
    """Plays every deal and every move through the engine, and groups the views by what each seat knows."""
    game = JavaScriptGame.load(worker, source)
    rules, views = Rules(game.meta, 3, inspect=True), defaultdict(set)
    for coins, moves in product(product((0, 1), repeat=2), product("ab", repeat=_TURNS - 1)):
        position, known = game.run(rules.start("0" * 32, coins)), [[], [], []]
        for turn, move in enumerate(moves):
            position = game.run(rules.advance(position, move, "0" * 32))
            for seat in range(3):
                told = [reveal.value for reveal in position.reveals if reveal.tells(seat)]
                known[seat].append([move if turn % 3 == seat else None, told])
                views[seat, json.dumps(known[seat])].add(json.dumps(rules.view(position, seat)))
    return all(len(alike) == 1 for alike in views.values())


def test_the_proof_agrees_with_the_rule_on_random_games(searcher):
    games = [random_game(random.Random(number)) for number in range(40)]
    fair = [keeps_the_rule(searcher, source) for source in games]

    assert [list(prove(searcher, source)) for source in games] == [["steps" if one else "leak"] for one in fair]
    assert 10 <= sum(fair) <= 30


@pytest.mark.sweep("kuhn_poker-54", "leduc_poker-9300")
@pytest.mark.parametrize(("name", "steps"), [("kuhn_poker", 54), ("leduc_poker", 9300), ("liars_dice", 294_876)])
def test_the_reference_games_are_proved(searcher, name, steps):
    """OpenSpiel's trees have 58, 9,457 and 294,883 nodes, of which 4, 157 and 7 are chance nodes."""
    assert prove(searcher, shipped_source(name)) == {"steps": steps}


@pytest.mark.parametrize("name", ["fog", "cell"])
@pytest.mark.sweep("fog")
def test_a_large_tree_is_given_up_before_it_fills_the_heap(searcher, name):
    assert prove(searcher, (FOLDER / "games" / f"{name}.js").read_text()) == {}
