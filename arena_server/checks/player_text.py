"""Plays with text that a person might type in place of a game's examples: markup for V6, and long speeches for V3."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import Any

import orjson

from arena_server.checks.faults import fault_finding
from arena_server.checks.findings import Finding
from arena_server.checks.formatting import quote
from arena_server.checks.markup_scan import has_tag_or_attribute
from arena_server.checks.playouts import Playout, Point, render_call, sampled_move
from arena_server.checks.runner import Runner
from arena_server.engine import seeds
from arena_server.engine.choices import Choice, action_of, input_of, with_input
from arena_server.engine.games.rules import Rules, Task
from arena_server.engine.sandbox.calls import Call, GameError
from arena_server.engine.state import Position, choices_of, move_of

# Each becomes a tag or an attribute of this name where it is not escaped: between tags, or in an attribute.
_NAME = "xq"
_MARKUP = (f"<{_NAME}>", f'"{_NAME}="', f"'{_NAME}='", f"a {_NAME}=a")
_MOST_TURNS = 400
_MOST_PLAYOUTS = 40
_ESCAPE = (
    "Pass every text that a player wrote through escape_html, keep it inside quotes in an attribute, and out of css."
)
_SHORTEN = "Lower maxLength, or keep only the latest texts in the state and the observation."

# From a text and its schema's maxLength, the texts to try in its place.
Rewrite = Callable[[str, int], Sequence[str]]


def check_player_text(runner: Runner, by_seat_count: Sequence[Rules], budget: float) -> list[Finding]:
    found: dict[str, Finding] = {}
    rewrites = [_with_markup(markup) for markup in _MARKUP]
    trials = zip(range(_MOST_PLAYOUTS), cycle(rewrites), cycle(by_seat_count))
    tasks = (_play(rules, number, rewrite, found) for number, rewrite, rules in trials if "markup" not in found)
    runner.run(tasks, budget, at_least=2 * len(rewrites))
    runner.run([_play(max(by_seat_count, key=lambda rules: rules.players), 0, _longest, found)])
    return list(found.values())


def takes_text(position: Position) -> bool:
    return any(_has_text(schema) for schemas in position.inputs for schema in schemas.values())


def _has_text(schema: dict[str, Any]) -> bool:
    parts = [schema["items"]] if "items" in schema else schema.get("properties", {}).values()
    return "enum" not in schema and (schema["type"] == "string" or any(map(_has_text, parts)))


def _with_markup(markup: str) -> Rewrite:
    """A game may refuse text that is not like its examples, so each is also tried with the markup in it."""

    def rewrite(text: str, most: int) -> Sequence[str]:
        kept = text[: max(0, most - len(markup))]
        return [kept + markup, markup, kept[:-1] + markup + kept[-1:]]

    return rewrite


def _longest(text: str, most: int) -> Sequence[str]:
    """Limits are in bytes, so the first is of a letter that takes four."""
    return ["\U00020000" * most, ((text or "a") * most)[:most], f"{text or 'a'} " * (most // (len(text) + 2))]


def _rewritten(value: Any, schema: dict[str, Any], rewrite: Rewrite) -> Iterator[Any]:
    """The value with all of its texts replaced, and then with one at a time."""
    if not _has_text(schema):
        return
    if isinstance(value, str):
        yield from rewrite(value, schema["maxLength"])
        return
    parts = dict(enumerate(value)) if isinstance(value, list) else value
    ways = {
        key: list(_rewritten(part, schema.get("items") or schema["properties"][key], rewrite))
        for key, part in parts.items()
    }
    changes = [{key: own[0] for key, own in ways.items() if own}]
    for change in changes + [{key: one} for key, own in list(ways.items())[:4] for one in own]:
        yield list((parts | change).values()) if isinstance(value, list) else parts | change


def _typed(position: Position, seat: int, choice: Choice, rewrite: Rewrite) -> Task[Choice]:
    """The choice with other text, if the game accepts any."""
    action = action_of(choice)
    schema = position.inputs[seat].get(action)
    for other in _rewritten(input_of(choice), schema, rewrite) if schema else ():
        arguments = orjson.dumps([action, schema, other]).decode()
        (result,) = yield [Call("check_input", f"[{position.observations[seat]},{arguments[1:]}")]
        accepted, refusal = result.parsed()
        if refusal is None:
            return with_input(action, accepted)
    return choice


def _play(rules: Rules, number: int, rewrite: Rewrite, found: dict[str, Finding]) -> Task[None]:
    playout, rng = Playout(seeds.chosen_seed(f"text/{number}"), rules.players), random.Random(number)
    drawn: set[str] = set()

    def prefer_text(legal: list[str]) -> str:
        schemas = {action: schema for own in position.inputs for action, schema in own.items()}
        spoken = [action for action in legal if action in schemas and _has_text(schemas[action])]
        return rng.choice(spoken if spoken and rng.random() < 0.7 else legal)

    try:
        position = yield from rules.start(playout.seed)
        while not position.over and position.turn < _MOST_TURNS and "markup" not in found:
            choices = choices_of(sampled_move(rules.meta, position, prefer_text, rng), position)
            for seat, choice in enumerate(choices):
                choices[seat] = choice and (yield from _typed(position, seat, choice, rewrite))
            playout.moves.append(move_of(rules.meta, choices))
            position = yield from rules.advance(position, playout.moves[-1], playout.seed)
            # Of many seats a few are drawn in turn, and all at the end, where a game may first show a text.
            seats = range(rules.players) if position.over else {rng.randrange(rules.players), *position.movers[:2]}
            for seat in (seat for seat in seats if position.observations[seat] not in drawn):
                drawn.add(position.observations[seat])
                if rewrite is _longest or _NAME in position.observations[seat].lower():
                    yield from _draw(Point(playout, position.turn), seat, position.observations[seat], found)
    except GameError as error:
        point = Point(playout, len(playout.moves))
        if error.kind == "size":
            text = f"{error.problem}, once the seats wrote as much as their schemas allow"
            found.setdefault("size", Finding("V3", "warn", text, _SHORTEN, error.function, error.line))
        elif error.kind != "inputs":  # Its examples need not suit a position that only such text reaches.
            found.setdefault("fault", fault_finding(error, point))


def _draw(point: Point, seat: int, observation: str, found: dict[str, Finding]) -> Task[None]:
    (result,) = yield [render_call(observation)]
    board = result.parsed()
    in_css = any(markup in board["css"].lower() for markup in _MARKUP) or f"{_NAME}&#" in board["css"].lower()
    if _NAME in str(point.playout.moves) and (in_css or has_tag_or_attribute(board["html"], _NAME)):
        move = next(move for move in reversed(point.playout.moves) if _NAME in str(move))
        text = f"turns a player's text into markup, for seat {seat} at turn {point.turn}, after {quote(move, 150)}"
        found.setdefault("markup", Finding("V6", "fail", text, _ESCAPE, "render", point=point))
