"""Sets up positions of shipped games, plays them out, and calls their `sample_state`."""

import json
import random

from arena_server import assets
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.sandbox.calls import Call, Chance
from arena_server.engine.seeds import chance_key, chosen_seed


def shipped_game(worker, name):
    return JavaScriptGame.load(worker, (assets.ENVIRONMENTS / f"{name}.js").read_text("utf-8"))


def position_of(game, state, players):
    """The live position that has this state."""
    rules = Rules(game.meta, players)
    return game.run(rules.with_views(rules.unviewed(json.dumps(state), 0)))


def after(game, position, *actions):
    for action in actions:
        assert action in position.legal_actions[position.movers[0]]
        position = game.advance(position, action, chosen_seed(0))
    return position


def any_action(_observation, actions, chooser):
    return chooser.choice(actions)


def played_out(game, number, policies):
    """Every position of one match, and the actions between them."""
    seed, chooser = chosen_seed(number), random.Random(number)
    positions, actions = [game.start(seed, len(policies))], []
    while not (position := positions[-1]).terminal:
        (seat,) = position.movers
        actions.append(policies[seat](position.observations[seat], position.legal_actions[seat], chooser))
        positions.append(game.advance(position, actions[-1], seed))
    return positions, actions


def sampled_states(game, positions, actions, seat, count):
    """Draws of `sample_state` for the last of the positions. Each must give the seat the view that it really has."""
    history = [
        {
            "observation": position.observations[seat],
            "legal_actions": position.legal_actions[seat],
            "action": action if seat in position.movers else None,
        }
        for position, action in zip(positions, [*actions[: len(positions) - 1], None], strict=True)
    ]
    arguments, key = json.dumps([history, seat]), chance_key(chosen_seed(len(positions)))
    calls = [Call("sample_state", arguments, Chance(key, stream)) for stream in range(count)]
    states = [json.loads(result.checked().state) for result in game.sandbox.run(game.program, calls)]
    real = positions[-1]
    for state in states:
        sampled = position_of(game, state, len(real.rewards))
        assert state.keys() == json.loads(real.state).keys()
        assert sampled.observations[seat] == real.observations[seat]
        assert sampled.legal_actions[seat] == real.legal_actions[seat]
        assert sampled.movers == real.movers
    return states
