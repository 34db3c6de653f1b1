"""Plays a solution of the enumerated game, in which each input is part of an action's id, in the game itself."""

from collections.abc import Mapping
from typing import Any

from arena_server.engine.choices import Choice
from arena_server.engine.games.javascript import JavaScriptGame, enumerated_id
from arena_server.engine.information_state import InfoState


def as_enumerated(game: JavaScriptGame, info_state: InfoState) -> tuple[InfoState, dict[str, Choice]]:
    """With what each of its legal ids stands for."""
    entries, choices = [], {}
    for one in info_state.lineage():
        observation, legal_actions, *rest = one.view[:4]
        choices = game.enumerated_choices(observation, legal_actions) if legal_actions else {}
        entries.append((observation, list(choices), *rest, _ids(one.own_action), _ids(one.public_move)))
    return InfoState.of(info_state.seat, entries), choices


def _ids(move: Any) -> Any:
    if move is None:
        return None
    return enumerated_id(move) if isinstance(move, str | Mapping) else list(map(_ids, move))
