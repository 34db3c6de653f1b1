"""Plays a suspected leak again as a match would, and puts it into words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import orjson

from arena_server.checks.findings import Finding
from arena_server.checks.formatting import abbreviate, listing, quote
from arena_server.checks.leak_views import CHANNELS, parsed_view, view_fields
from arena_server.checks.paths import ABSENT, Path, changes, dotted, edited, same, value_at
from arena_server.checks.playouts import Playout, Point, call_to
from arena_server.checks.revealed.instrument import MARK, Mark, Marked, Place
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Rules, Task
from arena_server.engine.sandbox.calls import GameError, Program
from arena_server.engine.state import choices_of

_FIELDS_TRIED = 40
_VALUE_BYTES = 300

# A mark, and its value in each play.
Written = tuple[Mark, Any, Any]


def is_leak(rules: Rules, plays: Sequence[Playout], seat: int) -> bool:
    """The rule itself, on the two plays' last positions."""
    first, second = plays
    if any(play.fault or play.positions[-1].terminal for play in plays):
        return False
    views = [rules.view(play.positions[-1], seat) for play in plays]
    return _knowledge(first, seat) == _knowledge(second, seat) and views[0] != views[1]


def _knowledge(play: Playout, seat: int) -> list[Any]:
    own = [choices_of(move, position)[seat] for move, position in zip(play.moves, play.positions, strict=False)]
    told = [[reveal.value for reveal in position.reveals if reveal.tells(seat)] for position in play.positions]
    return [own, told]


class Explanation:
    def __init__(self, runner: Runner, rules: Rules, plays: Sequence[Playout], seat: int) -> None:
        self._runner, self._rules, self._plays, self.seat = runner, rules, plays, seat
        self._turn = len(plays[0].moves)
        self._states = [
            [orjson.loads(position.state) for position in positions]
            for positions in zip(*(play.positions for play in plays), strict=True)
        ]
        self._differing = [change.path for change in islice(changes(*self._states[-1]), _FIELDS_TRIED)]
        self.field: Path | None = None  # The part of the state from which the view takes the secret.
        runner.run([self._find_field()])

    def finding(self) -> Finding:
        seat, turn = self.seat, self._turn
        first, second = (parsed_view(self._rules.view(play.positions[-1], seat)) for play in self._plays)
        # An observation often repeats the legal actions or the turn, and a reward follows from no field.
        paths = sorted((change.path for change in changes(first, second)), key=lambda path: path[0] == "to_move")
        path = paths[0] if paths else ("observation",)
        path = path if path[0] == "observation" else path[:1]
        function, channel = CHANNELS[str(path[0])]
        place = f"{channel} at `{dotted(path[1:])}`" if path[1:] else channel
        cause = self._cause()
        writer = self._writer()
        when = f"after turn {turn} ({quote(self._plays[0].moves[-1])})" if turn else "at the start"
        sentences = [
            f"shows seat {seat} something that it was not told. In two plays the seat made the same moves and was told "
            f"the same, yet {when} {place} {_contrast(value_at(first, path), value_at(second, path))}",
            self._secret(cause),
        ]
        turns_differ = first["to_move"] != second["to_move"]
        if turns_differ and path[0] != "to_move":
            sentences.insert(1, f"Its to_move {_contrast(first['to_move'], second['to_move'])}")
        if self.field is not None:
            by = f", which line {writer[1].line} wrote" if writer else ""
            sentences.append(f"The view takes it from `{dotted(self.field)}` in the state{by}")
        field = self.field if self.field is not None else next(iter(self._differing), None)
        views = view_fields(seat, field or (), self._values(field), first, second, paths) | {
            "turn": turn,
            "plays": [{"seed": play.seed, "actions": play.moves, "draws": play.draws()} for play in self._plays],
            "cause": cause | {"values": [abbreviate(value, _VALUE_BYTES) for value in cause["values"]]},
        }
        # A field that this very step filled, and that the view passes on, is where the secret got out.
        passed_on = path[0] == "observation" and _names(path)[-1:] == _names(field or ())[-1:]
        line = writer[1].line if writer and writer[0] == turn > 0 and passed_on else None
        return Finding(
            "V5",
            "fail",
            ". ".join(sentences),
            self._repair(cause, path, turns_differ=turns_differ),
            "step" if line else function,
            line,
            Point(self._plays[0], turn),
            views,
            clue=("rewards",) if path[0] == "reward" else (*_names(path[1:])[::-1], *_names(field or ())[::-1]),
        )

    def _repair(self, cause: dict[str, Any], path: Path, *, turns_differ: bool) -> str:
        hide = "pay it only when the game ends" if path[0] == "reward" else "keep it out of the view"
        repair = (
            f"If seat {self.seat} should not know this, {hide}. If the rules let it know, reveal exactly this, in the "
            "step where it learns it: reveal(value, seats)."
        )
        repair += " Use reveal(action) only if all of the move is made in the open." * (cause["seat"] is not None)
        return repair + " If whose turn it is should be a secret, set meta.hidden_turns." * turns_differ

    def _values(self, path: Path | None) -> list[Any]:
        values = (ABSENT if path is None else value_at(state, path) for state in self._states[-1])
        return [None if value is ABSENT else value for value in values]

    def _find_field(self) -> Task[None]:
        """The first differing field that changes the view when it alone is taken from the other play."""
        position = self._plays[0].positions[-1]
        for path in self._differing:
            with suppress(GameError):
                state = edited(position.state, {path: value_at(self._states[-1][1], path)})
                mixed = yield from self._rules.with_views(replace(position, state=state), [self.seat])
                if self._rules.view(mixed, self.seat) != self._rules.view(position, self.seat):
                    self.field = path
                    return

    def _cause(self) -> dict[str, Any]:
        """Where the plays first part."""
        for turn, positions in enumerate(zip(*(play.positions for play in self._plays), strict=True)):
            moves = [choices_of(play.moves[turn - 1], play.positions[turn - 1]) for play in self._plays if turn]
            for seat, choices in enumerate(zip(*moves, strict=True)):
                if choices[0] != choices[1]:
                    return {"turn": turn, "line": None, "code": None, "seat": seat, "values": list(choices)}
            if positions[0].draws != positions[1].draws:
                mark, *values = next(self._written(turn, ()), (None, *(position.draws for position in positions)))
                line, code = mark.place if mark else (None, None)
                return {"turn": turn, "line": line, "code": code, "seat": None, "values": values}
        raise AssertionError("The same moves and draws gave two views")

    def _secret(self, cause: dict[str, Any]) -> str:
        turn, values = cause["turn"], cause["values"]
        when = f"in turn {turn}" if turn else "in init"
        if cause["seat"] is not None:
            return f"The secret is seat {cause['seat']}'s move {when}, which {_contrast(*values)}"
        drawn = f"what line {cause['line']} drew {when}, `{cause['code']}`" if cause["line"] else f"a draw {when}"
        fields = [f"`{dotted(change.path)}`" for change in islice(changes(*self._states[turn]), _FIELDS_TRIED)]
        return f"The secret is {drawn}" + (f", where the plays differ in {listing(fields, 3)}" if fields else "")

    def _writer(self) -> tuple[int, Place] | None:
        """The turn since which the field has differed, and the place that wrote it then."""
        if (field := self.field) is None:
            return None
        turn = self._turn
        while turn and not _alike(*(value_at(state, field) for state in self._states[turn - 1])):
            turn -= 1
        names = _names(field)
        writes = [one for one in self._written(turn, names) if one[0].name is not None]
        # A variable may never reach the state, and the innermost name is the most exact. A write that only one play
        # made says less than one that differs.
        ranked = sorted(writes, key=lambda one: (one[0].is_variable, -names.index(str(one[0].name)), ABSENT in one[1:]))
        return (turn, ranked[0][0].place) if ranked else None

    def _written(self, turn: int, names: Sequence[str]) -> Iterator[Written]:
        """The draws, and the writes to these names, whose values differ between the plays' calls at this turn."""
        marked = Marked(self._runner.program.source, names)
        by_play = []
        for play in self._plays:
            result = self._runner.call(call_to(self._rules, Point(play, turn)), Program(marked.source))
            values = defaultdict(list)
            for reveal in result.reveals:
                if reveal.value.startswith(f'["{MARK}"'):
                    _, number, value = orjson.loads(reveal.value)
                    values[number].append(value)
            by_play.append(values)
        for number in dict.fromkeys([*by_play[0], *by_play[1]]):
            for one, other in zip_longest(by_play[0][number], by_play[1][number], fillvalue=ABSENT):
                if not _alike(one, other) and (marked.marks[number].name or ABSENT not in (one, other)):
                    yield marked.marks[number], one, other
                    break


def _names(path: Path) -> list[str]:
    return [key for key in path if isinstance(key, str)]


def _alike(one: Any, other: Any) -> bool:
    return one is other if ABSENT in (one, other) else same(one, other)


def _contrast(one: Any, other: Any) -> str:
    """Of two long lists, the first items that differ."""
    if isinstance(one, dict) and one == other:
        return "has the same keys in another order"
    if isinstance(one, list) and isinstance(other, list) and max(len(one), len(other)) > 6:
        lone = [[item for item in ours if item not in theirs] for ours, theirs in ((one, other), (other, one))]
        if any(lone):
            return f"has {quote(next(filter(None, lone))[0], 90)} in only one of them"
        if len(one) == len(other):
            return "has the same items in another order"
    return f"is {quote(one, 90)} in one and {quote(other, 90)} in the other"
