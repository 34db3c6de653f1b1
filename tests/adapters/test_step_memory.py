import random
from unittest.mock import Mock

import pytest

from arena_server.adapters import step_memory
from arena_server.adapters.loading import LoadedGame
from arena_server.adapters.step_memory import StepMemory
from arena_server.games.protocol import random_move
from arena_server.games.seeds import chosen_seed


@pytest.mark.parametrize("name", ["leduc_poker", "goofspiel"])
def test_it_gives_what_the_game_gives_even_after_its_positions_are_spoiled(name):
    game = LoadedGame.named(name, 2).game
    counted = Mock(wraps=game)
    memory, chooser, steps = StepMemory(counted), random.Random(0), 0
    for seed in map(chosen_seed, range(150)):
        position = game.start(seed, 2)
        while not position.terminal:
            move = random_move(game.meta, position.legal_actions, chooser)
            remembered, position = memory.advance(position, move, seed), game.advance(position, move, seed)
            assert repr(remembered) == repr(position)
            remembered.observations[0].clear()
            remembered.legal_actions[0].append("spoiled")
            steps += 1
    assert counted.advance.call_count < 0.8 * steps


def test_it_forgets_when_it_is_full(monkeypatch):
    monkeypatch.setattr(step_memory, "_MOST_BYTES", 1000)
    game, seed = LoadedGame.named("tic_tac_toe", 2).game, chosen_seed(0)
    memory, opening = StepMemory(game), game.start(seed, 2)
    for action in opening.legal_actions[0]:
        memory.advance(opening, action, seed)
    assert 0 < len(memory._known) <= 3
