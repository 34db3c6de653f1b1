"""Sets up positions of shipped games, plays them out, and calls their `sample_state`."""

import json
import random

from arena_server import assets
from arena_server.agents.registry import Context, agent_named, checked_bot
from arena_server.engine.choices import action_of
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import checked_choice
from arena_server.engine.sandbox.calls import Call, Chance
from arena_server.engine.seeds import chance_key, chosen_seed
from arena_server.engine.view import view_of


def shipped_game(worker, name):
    return JavaScriptGame.load(worker, (assets.ENVIRONMENTS / f"{name}.js").read_text("utf-8"))


def position_of(game, state, players):
    """The live position that has this state."""
    rules = Rules(game.meta, players)
    return game.run(rules.with_views(rules.unviewed(json.dumps(state), 0)))


def after(game, position, *actions):
    for action in actions:
        assert action_of(action) in position.legal_actions[position.movers[0]]
        position = game.advance(position, checked(game, position, position.movers[0], action), chosen_seed(0))
    return position


def checked(game, position, seat, choice):
    """The choice as a match would take it. One that a match would refuse raises an ArenaError."""
    return checked_choice(game, view_of(position, seat, 0.0, hidden_turns=True), choice)


def searched_choice(game, positions, moves, seat):
    """What the `mcts` seat plays at the last of the positions. It must have found worlds to search."""
    info_state = InfoState.opening(game.meta, positions[0], seat)
    for move, position in zip(moves, positions[1:], strict=True):
        info_state = info_state.after(game.meta, move, position)
    bot = checked_bot(agent_named("mcts:easy"), Context(game, len(positions[0].rewards)))
    decision = bot.decide(info_state, random.Random(0))
    assert decision.fallback is False
    return checked(game, positions[-1], seat, decision.choice)


def positions_along(game, position, moves):
    positions = [position]
    for move in moves:
        positions.append(after(game, positions[-1], move))
    return positions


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
