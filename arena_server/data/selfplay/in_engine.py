"""Matches between random seats, played and written out inside the JavaScript engine, many to a request.

The referee stays the definition. It plays a few trial matches too, to see that the rows agree and to give their shape,
and it plays any match in which something goes wrong.
"""

import json
import re
import secrets
import struct
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import orjson

from arena_server.agents.registry import RANDOM
from arena_server.data.episodes.archive import ascii_json, without_steps
from arena_server.data.episodes.rows import timestamp
from arena_server.data.selfplay.batch import Batch, unsaved_episode
from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.match import Match
from arena_server.engine.quick_step import GameTraits
from arena_server.engine.sandbox.calls import Call

_TRIALS = 3
_TRIAL_TURNS = 1000  # Every worker plays the trials, so they must not grow with the game's matches.
_REQUEST_SECONDS = 0.1  # Of the one second that a request may take.
_REPLY_CHARS = 2**19  # A reply is copied several times, which is far faster while it fits the processor's cache.
_LINE_END = "\x1e"  # A reply is one line. JSON text never holds this character bare.
_KEY_WORDS = struct.Struct("<8i")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_EPISODE_VALUES = ("match_id", "seed", "returns", "length", "end_reason", "final_observations")
_STEP_VALUES = ("match_id", "index", "turn", "seat", "observation", "legal_actions", "action", "reward", "rewards")
_VARYING = dict.fromkeys(("match_id", "started_at", "ended_at", "latency_ms"))


def without_ids_and_times(row: dict[str, Any]) -> dict[str, Any]:
    """They differ from one run to the next."""
    pending = row.get("pending_actions")
    return row | _VARYING | ({"pending_actions": list(map(without_ids_and_times, pending))} if pending else {})


def _template(row: dict[str, Any], names: Sequence[str]) -> list[str]:
    """The text of a row, cut where those values go."""
    gap = secrets.token_hex(8)
    return (ascii_json(row | dict.fromkeys(names, gap)).decode() + _LINE_END).split(f'"{gap}"')


class InEngine:
    def __init__(self, game: JavaScriptGame, example: dict[str, Any]) -> None:
        self._game = game
        self._episode = without_steps(example) | {"pending_actions": None}
        self._names = (RANDOM.name,) * len(example["seats"])
        step = example["steps"][0] | {"latency_ms": 0}
        self._traits = GameTraits.of(game, len(self._names))
        self._rows = {
            "maxSteps": game.meta.max_steps,
            "stepRow": _template(step, (*_STEP_VALUES, "terminal")),
        }
        self._at_once = 1
        self._too_slow = False

    @classmethod
    def if_rows_agree(cls, game: JavaScriptGame, referee: Callable[[JavaScriptGame, str], Match]) -> Self | None:
        cut = replace(game, meta=game.meta.model_copy(update={"max_steps": min(game.meta.max_steps, _TRIAL_TURNS)}))
        trials = [unsaved_episode(referee(cut, seeds.chosen_seed(number))) for number in range(_TRIALS)]
        whole = [episode for episode in trials if episode["end_reason"] != "game_error"]
        return cls(game, whole[0]) if whole and all(map(cls(cut, whole[0])._gives_same_rows, whole)) else None

    def play(self, match_seeds: Sequence[str], batch: Batch) -> bool:
        """Adds some of the matches, from the first on. False if it could not play even that one."""
        if self._too_slow:
            return False
        now, started = timestamp(time.time()), time.monotonic()
        episode_row = _template(self._episode | {"started_at": now, "ended_at": now}, _EPISODE_VALUES)
        match_seeds = match_seeds[: self._at_once]
        request = [tuple(self._traits), self._rows | {"episodeRow": episode_row}, self._deals(match_seeds)]
        call = Call("episodes", orjson.dumps(request).decode())
        result = self._game.sandbox.run(self._game.program, [call])[0]
        if result.error:
            self._too_slow, self._at_once = self._at_once == 1, 1
            return False
        played = orjson.loads(result.value)
        pace = len(played) * _REQUEST_SECONDS / (time.monotonic() - started)
        fitting = len(played) * _REPLY_CHARS // max(len(result.state), 1)
        self._at_once = max(1, min(int(pace), fitting, 4 * self._at_once))
        rows = result.state if result.state.isascii() else _NOT_ASCII.sub(_escaped, result.state)
        batch.blocks.append(rows.replace(_LINE_END, "\n").encode())
        names = self._names
        batch.outcomes += [(names, tuple(returns), length, reason) for returns, length, reason in played]
        return bool(played)

    def _deals(self, match_seeds: Sequence[str]) -> list[tuple[object, ...]]:
        ids = secrets.token_bytes(16 * len(match_seeds)).hex(" ", 16).split()
        keys = _KEY_WORDS.iter_unpack(bytes.fromhex("".join(map(seeds.chance_key, match_seeds))))
        arguments = [0] * len(ids) if self._traits.seedless else map(seeds.init_argument, match_seeds)
        return list(zip(["m" + digits for digits in ids], match_seeds, keys, arguments, strict=True))

    def _gives_same_rows(self, episode: dict[str, Any]) -> bool:
        batch = Batch()
        self.play([episode["seed"]], batch)
        rows = map(orjson.loads, b"".join(batch.blocks).splitlines())
        return list(map(without_ids_and_times, rows)) == list(
            map(without_ids_and_times, [without_steps(episode), *episode["steps"]])
        )


def _escaped(found: re.Match[str]) -> str:
    return json.dumps(found[0])[1:-1]
