"""The search runs a rewritten source, which must play as the author's does."""

import random

import pytest

from arena_server.assets import ENVIRONMENTS
from arena_server.checks.revealed.instrument import PROBE_NAMES, Instrumented, Marked
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.play import at_random, play
from tests.checks.revealed.support import FOLDER, card_game

_UNUSUAL = card_game(
    top="const { int } = random, tell = reveal; function* pairs(xs) { 'use strict'; for (const x of xs) yield [x, x] }",
    move="""const say = (reveal) => reveal.length
      let left = 2
      outer: do { switch (action) { case 'a': if (!int(2)) break outer; default: state.log.push(tell(action)) } }
      while (--left > 0 && !(left < 0 || state.n == null))
      state.log.push(say('ab') ?? 0, [...pairs([1])].map(([x]) => x > 0 ? `${x < 2}` : x), (0, state.n) >= 1)
      state.log = [...state.log, { random: 1, log: state.n && -1 }.log]""",
)
_FILES = [*ENVIRONMENTS.glob("*.js"), *FOLDER.glob("from_the_guide/*.js")]
SOURCES = {"unusual": _UNUSUAL} | {path.stem: path.read_text() for path in sorted(_FILES)}
_SEED = "ab" * 16


def positions(worker, source):
    game = JavaScriptGame.load(worker, source)
    opening = game.start(_SEED, game.meta.usual_seat_count)
    return list(play(game, _SEED, opening, at_random(game, random.Random(0))))


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.sweep("unusual", "card_duel", "bluff")
def test_a_rewritten_source_plays_the_same_and_keeps_its_lines(worker, name):
    source = SOURCES[name]
    probes = "".join(f"function {probe}(_, value) {{ return value; }}" for probe in PROBE_NAMES)
    expected = positions(worker, source)

    for rewritten in (Instrumented(source).source, Marked(source, ["log", "hands", "cards", "turn"]).source):
        assert rewritten.count("\n") == source.count("\n")
        assert positions(worker, f"{rewritten};{probes}") == expected
    assert Instrumented(source).source != source
