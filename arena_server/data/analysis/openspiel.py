"""Finds a match's decisions in the tree of an OpenSpiel game, whose information states are OpenSpiel's own."""

import random
from itertools import islice

from arena_server.agents.solving import openspiel_tree
from arena_server.agents.solving.budget import Budget, unsolvable
from arena_server.agents.solving.tree import Tree
from arena_server.engine import seeds
from arena_server.engine.games.foreign import names
from arena_server.engine.games.foreign.game import ForeignGame
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.play import play_at_random

_TRIAL_MATCHES = 50


def tree_of(game: ForeignGame, players: int, budget: Budget) -> Tree:
    loaded = openspiel_tree.load(_as_shown(game.id))
    tree = openspiel_tree.tree_of(loaded, openspiel_tree.estimated_nodes(loaded), budget)
    if not openspiel_tree.is_open_game(loaded) and _knows_more_than_a_seat(game, players):
        raise unsolvable("OpenSpiel's information states hold more than a seat is shown")
    return tree


def infostate_at(game_id: str, record: str, seat: int) -> tuple[str, list[str]]:
    """The key and the actions that the tree has for a seat that is to move. `record` is a match's state."""
    shown_id = _as_shown(game_id)
    game, suits = openspiel_tree.load(shown_id), 1 if shown_id == game_id else 2
    state, in_turns = openspiel_tree.as_played(game_id).new_initial_state(), game.new_initial_state()
    numbers = map(int, record.replace(",", " ").split())
    for number in numbers:
        if state.is_simultaneous_node():
            joint = [number, *islice(numbers, game.num_players() - 1)]
            for mover in filter(state.legal_actions, range(len(joint))):
                in_turns.apply_action(joint[mover])
            state.apply_actions(joint)
        else:
            in_turns.apply_action(number // suits if state.is_chance_node() else number)
            state.apply_action(number)
    while in_turns.current_player() != seat:  # It does not see what those before it choose.
        in_turns.apply_action(in_turns.legal_actions()[0])
    key = openspiel_tree.key_of(in_turns, openspiel_tree.is_open_game(game))
    return key, [str(each) for each in in_turns.legal_actions()]


def _as_shown(game_id: str) -> str:
    """A seat of Leduc poker is not shown the suits, which do not matter."""
    name = names.parse(game_id)
    if name.offer.game != "leduc_poker" or name.values.get("suit_isomorphism"):
        return game_id
    return f"openspiel:leduc_poker(players={name.values.get('players', 2)},suit_isomorphism=true)"


def _knows_more_than_a_seat(game: ForeignGame, players: int) -> bool:
    """Whether, in a sample of play, OpenSpiel tells apart two histories that look the same to the seat."""
    keys: dict[str, str] = {}
    for number in range(_TRIAL_MATCHES):
        known: dict[int, InfoState] = {}
        for turn in play_at_random(game, seeds.chosen_seed(number), players, random.Random(number)):
            known = {seat: following(game.meta, known.get(seat), turn, seat) for seat in range(players)}
            for seat in turn.position.movers:
                theirs, _ = infostate_at(game.id, turn.position.state, seat)
                if keys.setdefault(known[seat].key, theirs) != theirs:
                    return True
    return False
