"""The functions that the server calls. A state is the records of all steps so far, with spaces between."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import orjson

from arena_server import limits
from arena_server.engine.choices import action_of, input_of
from arena_server.engine.games.foreign import boards, names
from arena_server.engine.games.foreign.libraries.chance import Chance
from arena_server.engine.games.foreign.libraries.protocol import LibraryState, TakesText
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move
from arena_server.errors import ArenaError
from arena_server.lru import LruCache

_NODES_KEPT = 512
_STEPS_LOOKED_BACK = 32
_TRIAL_STEPS = 12


class _Rules:
    def __init__(self, game_id: str) -> None:
        self.name = names.parse(game_id)
        self.undealt = _new_state(self.name)
        self.facts = self.undealt.facts()
        self.is_open = self.facts["visibility"] == {"*": "everyone"}


class _Node:
    """A position. Its play is never changed, since a search goes on from it many times."""

    def __init__(self, play: LibraryState) -> None:
        self.play = play

    @cached_property
    def options(self) -> list[dict[str, int]]:
        """By seat, each legal action's id and the library's number for it."""
        return [_options(self.play, seat, actions) for seat, actions in enumerate(self.play.legal())]


_rules = lru_cache(maxsize=16)(_Rules)
_nodes = LruCache[_Node](_NODES_KEPT)


def describe(game_id: str) -> dict[str, Any]:
    """Plays a few moves too, because the libraries accept parameters that they then fail on."""
    rules = _rules(game_id)
    if rules.facts["players"] > limits.SEATS:
        raise ArenaError("invalid_arguments", f"{game_id} has more than {limits.SEATS} players. Choose fewer.")
    if rules.name.offer.takes_text:  # A step of these survives a failure, so only the deal needs a trial.
        init(game_id, "0")
        return rules.facts
    chooser = Chance("trial")
    state, _, legal_actions, _, over, _ = init(game_id, "trial")
    for turn in range(_TRIAL_STEPS):
        if not over:
            choices = [chooser.choice(legal) if legal else None for legal in legal_actions]
            state, _, legal_actions, _, over, _ = step(game_id, state, choices, f"trial{turn}")
    return rules.facts


def init(game_id: str, key: str, first_views: bool = False) -> list[Any]:
    rules = _rules(game_id)
    play = rules.undealt.copy()
    state = play.deal(key)
    node = _keep(game_id, state, play)
    if not any(node.options):
        raise GameError("init", "turns", "ended before any seat could move")
    return _position("init", rules, state, node, [0.0] * rules.facts["players"], None, first_views)


def step(game_id: str, state: str, move: Move, key: str, first_views: bool = False) -> list[Any]:
    node = _find(game_id, state)
    play = node.play.copy()
    if isinstance(move, Mapping) and isinstance(play, TakesText):
        _choices(node.options, action_of(move))  # Raises unless it is legal.
        record, rewards = play.reply(input_of(move))
    else:
        record, rewards = play.step(_choices(node.options, move), key)
    state = f"{state} {record}"
    return _position("step", _rules(game_id), state, _keep(game_id, state, play), rewards, move, first_views)


def playout(game_id: str, state: str, key: str, steps: int) -> list[float]:
    play = _find(game_id, state).play.copy()
    chooser = Chance(key)
    totals = [0.0] * _rules(game_id).facts["players"]
    for turn in range(steps):
        legal = play.legal()
        if not any(legal):
            break
        _, rewards = play.step([chooser.choice(actions) if actions else None for actions in legal], f"{key}.{turn}")
        totals = [total + reward for total, reward in zip(totals, rewards, strict=True)]
    return totals


def has_own_search(game_id: str) -> bool:
    from arena_server.engine.games.foreign.libraries import openspiel_search

    return openspiel_search.can_search(_openspiel_state(_rules(game_id).undealt).get_game())


def own_search(game_id: str, state: str, seed: int, simulations: int, seconds: float) -> list[Any]:
    from arena_server.engine.games.foreign.libraries import openspiel_search

    node = _find(game_id, state)
    ids = {number: action for options in node.options for action, number in options.items()}
    children, done = openspiel_search.search(_openspiel_state(node.play), seed, simulations, seconds)
    return [[(ids[child.action], child.explore_count, child.total_reward) for child in children], done]


def _openspiel_state(play: Any) -> Any:
    return play.state


def _new_state(name: names.GameName) -> LibraryState:
    if name.offer.library == "openspiel":
        from arena_server.engine.games.foreign.libraries.openspiel import OpenSpielState

        return OpenSpielState(name)
    if name.offer.library == "textarena":
        from arena_server.engine.games.foreign.libraries.textarena import TextArenaState

        return TextArenaState(name)
    from arena_server.engine.games.foreign.libraries.classics import new_classic

    return new_classic(name)


def _options(play: LibraryState, seat: int, actions: Sequence[int]) -> dict[str, int]:
    if len(actions) > limits.LEGAL_ACTIONS:
        raise GameError("legal_actions", "size", f"gave more than {limits.LEGAL_ACTIONS} actions")
    labels = play.labels(seat, actions)
    uses = Counter(labels)
    return {
        label if label and uses[label] == 1 else f"{label} #{action}".strip(): action
        for label, action in zip(labels, actions, strict=True)
    }


def _choices(options: Sequence[dict[str, int]], move: Move) -> list[int | None]:
    """Many OpenSpiel games would apply an illegal action without a word."""
    given: Any = [move if legal else None for legal in options] if isinstance(move, str) else move
    fits = len(given) == len(options) and all(
        choice in legal if legal else choice is None for choice, legal in zip(given, options, strict=True)
    )
    if not (fits and any(options)):
        raise GameError("step", "threw", "was given a move that is not legal")
    return [None if choice is None else legal[choice] for choice, legal in zip(given, options, strict=True)]


def _position(
    function: str, rules: _Rules, state: str, node: _Node, rewards: list[float], move: Move | None, first_views: bool
) -> list[Any]:
    legal_actions = [list(options) for options in node.options]
    observations, view = [], node.play.first_view if first_views else node.play.view
    for seat, legal in enumerate(legal_actions):
        observation = {"seat": seat, **view(seat), "controls": boards.controls(rules.name, legal)}
        if rules.is_open:  # Elsewhere an action's label can be a secret.
            observation["last_move"] = move
        if len(orjson.dumps(observation)) > limits.OBSERVATION_CHARS:
            raise GameError(function, "size", f"gave an observation of more than {limits.OBSERVATION_CHARS} bytes")
        observations.append(observation)
    return [state, observations, legal_actions, rewards, not any(legal_actions), node.play.drew]


def _keep(game_id: str, state: str, play: LibraryState) -> _Node:
    node = _Node(play)
    _nodes.put((game_id, state), node)
    return node


def _find(game_id: str, state: str) -> _Node:
    """Other workers may have made the last few steps, so the nearest earlier position is the next best."""
    if node := _nodes.get((game_id, state)):
        return node
    records = state.split(" ")
    known, play = 0, _rules(game_id).undealt
    for count in range(len(records) - 1, max(0, len(records) - _STEPS_LOOKED_BACK), -1):
        if node := _nodes.get((game_id, " ".join(records[:count]))):
            known, play = count, node.play
            break
    play = play.copy()
    for record in records[known:]:
        play.redo(record)
    return _keep(game_id, state, play)
