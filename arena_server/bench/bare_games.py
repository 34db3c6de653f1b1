"""A game's own functions at random, loaded once in an open realm with no copies or checks. No fast path can beat it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import orjson

from arena_server.engine.sandbox.calls import Engine

_GLOBALS = """
const reveal = (value) => value;
const random = {
  int: (n) => Math.floor(Math.random() * n),
  choice: (items) => items[random.int(items.length)],
  shuffle(items) {
    const left = [...items];
    return items.map(() => left.splice(random.int(left.length), 1)[0]);
  },
};
"""
_PLAY = """
(count) => {
  let steps = 0;
  for (let match = 0; match < count; match++) {
    let outcome = { state: starts.length > 0 ? JSON.parse(starts[match % starts.length]) : init(0, { players }) };
    for (let seat = 0; !outcome.terminal; ) {
      const legal = legal_actions(outcome.state, seat);
      if (legal.length === 0) seat = (seat + 1) % players;
      else {
        if (encodes) encode_observation(observe(outcome.state, seat));
        outcome = step(outcome.state, legal[Math.floor(Math.random() * legal.length)]);
        steps++;
      }
    }
  }
  return steps;
}
"""
_MATCHES_PER_CALL = {"quickjs": 20, "v8": 400}


@contextmanager
def _evaluator(engine: Engine) -> Iterator[Any]:
    if engine == "quickjs":
        import _quickjs

        yield _quickjs.Context().eval
        return
    import py_mini_racer

    py_mini_racer.init_mini_racer(flags=("--single-threaded",), ignore_duplicate_init=True)
    with py_mini_racer.mini_racer() as context:
        yield context.eval


def bare_steps(
    source: str, players: int, engine: Engine, *, starts: Sequence[str] = (), encodes: bool = False
) -> Iterator[int]:
    """Whole matches, or playouts from each of `starts`. For a game whose seats move one at a time, with no inputs."""
    settings = f"const [players, starts, encodes] = {orjson.dumps([players, starts, encodes]).decode()};"
    with _evaluator(engine) as evaluate:
        play = evaluate(
            f"(() => {{ {_GLOBALS}{settings} return (() => {{ {source}\n; return {_PLAY.strip()}; }})(); }})()"
        )
        while True:
            yield play(_MATCHES_PER_CALL[engine])
