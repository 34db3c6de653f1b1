"""Every classic, through the workers, beside the same environment stepped directly."""

import random

import numpy as np
import pettingzoo
import pytest

from arena_server.engine.games.foreign import names
from arena_server.engine.games.foreign.libraries.chance import Chance
from arena_server.engine.state import move_of
from tests.engine.games.foreign.support import PETTINGZOO, after, load

VARIANTS = [
    "pettingzoo:go_v6(board_size=5,komi=0.5)",
    "pettingzoo:hanabi_v5(players=4)",
    "pettingzoo:rps_v2(max_cycles=4,num_actions=5)",
    "pettingzoo:texas_holdem_no_limit_v6(num_players=5)",
    "pettingzoo:texas_holdem_v4(num_players=3)",
]


class Direct:
    """The library's own environment with all its wrappers. It is given the match's draws, and nothing else."""

    def __init__(self, name, position):
        parsed = names.parse(name)
        self.env = pettingzoo.make("aec", f"classic/{parsed.offer.game}", **parsed.values)
        self.env.reset(seed=0)
        self.chance, self.table = Chance(self.key(position)), getattr(self.env.unwrapped, "env", None)
        if self.table:
            self.table.game.np_random, self.table.game.dealer_id = self.chance, None
            self.env.reset()
        elif inner := getattr(self.env.unwrapped, "hanabi_env", None):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("gymnasium.utils.seeding.np_random", lambda seed: (self.chance, 0))
                self.env.reset()
            assert inner.np_random is self.chance

    @staticmethod
    def key(position):
        return position.state.rpartition("@")[2]

    def legal(self):
        seen = self.env.observe(self.env.agent_selection)
        mask = seen["action_mask"] if isinstance(seen, dict) else np.ones(self.env.action_space("player_0").n)
        return np.flatnonzero(mask).tolist()

    def step(self, action, position):
        self.chance.restart(self.key(position))
        if self.table:
            self.chance.shuffle(self.table.game.dealer.deck)
        self.env.step(action)
        return np.array([self.env.rewards[agent] for agent in self.env.possible_agents], dtype=float)


@pytest.mark.filterwarnings("ignore:.*precision lowered")
@pytest.mark.parametrize("name", PETTINGZOO + VARIANTS)
def test_whole_games_agree_with_the_library(name):
    game, chooser = load(name), random.Random(name)
    assert name in VARIANTS or game.meta.players == names.parse(name).offer.players
    for seed in ["seed"] if name in ("pettingzoo:chess_v6", "pettingzoo:go_v6") else "abcdef":
        position = game.start(seed, game.meta.players)
        direct = Direct(name, position)
        while not position.terminal:
            assert not any(direct.env.terminations.values())
            picks = [chooser.randrange(len(mask)) if mask else None for mask in position.legal_actions]
            choices = [None if pick is None else position.legal_actions[seat][pick] for seat, pick in enumerate(picks)]
            following, rewards = game.advance(position, move_of(game.meta, choices), seed), 0
            for seat in position.movers:
                assert direct.env.agent_selection == direct.env.possible_agents[seat]
                legal = direct.legal()
                assert len(legal) == len(set(position.legal_actions[seat]))
                assert game.meta.actions is None or game.meta.actions[legal[picks[seat]]] == choices[seat]
                rewards = rewards + direct.step(legal[picks[seat]], following)
            assert following.rewards == rewards.tolist()
            position = following
        assert all(direct.env.terminations.values()) or all(direct.env.truncations.values())
        assert all(game.render(seen).html for seen in position.observations)


def test_a_move_marks_the_cell_that_it_names():
    assert after(load("pettingzoo:tictactoe_v3"), ["(0,2)", "(1,0)"]).observations[0]["text"] == "..x\no..\n..."
    assert after(load("pettingzoo:connect_four_v3"), ["1", "1"]).observations[0]["text"].endswith(".o.....\n.x.....")
    go = after(load("pettingzoo:go_v6(board_size=3)"), ["a1", "c2"])
    assert go.observations[0]["text"].startswith(" 3 +++\n 2 ++O\n 1 X++")


def test_go_boards_of_two_sizes_share_a_worker():
    small, large = load("pettingzoo:go_v6(board_size=3)"), load("pettingzoo:go_v6(board_size=7)")
    first, second = after(small, []), after(large, [])
    for near, far in (("b1", "g7"), ("a1", "a1"), ("a2", "g6")):
        first, second = small.advance(first, near, "seed"), large.advance(second, far, "seed")
    assert first.observations[0]["text"].startswith(" 3 +++\n 2 X++\n 1 +X+")
    assert len(second.legal_actions[1]) == 7 * 7 - 3 + 1
