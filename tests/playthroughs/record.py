"""Writes a golden playthrough of each shipped game, or of those named, so that a change of rules is a readable diff."""

import json
import random
import sys
from pathlib import Path

from arena_server import assets
from arena_server.engine.choices import with_input
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.seeds import chosen_seed

FOLDER = Path(__file__).parent
SHIPPED = sorted(path.stem for path in assets.ENVIRONMENTS.glob("*.js"))


def playthrough(worker, name):
    game = JavaScriptGame.load(worker, (assets.ENVIRONMENTS / f"{name}.js").read_text())
    seed, chooser = chosen_seed("golden"), random.Random(0)
    position = game.start(seed, game.meta.usual_seat_count)
    lines = []
    while not position.terminal and position.turn < game.meta.max_steps:
        # Only random() is promised to give the same values in every Python.
        choices = [legal[int(chooser.random() * len(legal))] if legal else None for legal in position.legal_actions]
        lines.append(f"turn {position.turn}")
        for seat in position.movers:
            if (action := choices[seat]) in position.inputs_of(seat):
                found = game.find_inputs(position.observations[seat], [action], position.turn, 1)
                choices[seat] = with_input(action, *found[action])
            lines.append(f"  seat {seat} sees {json.dumps(position.observations[seat])}")
            lines.append(f"  and plays {json.dumps(choices[seat])} of {json.dumps(position.legal_actions[seat])}")
        position = game.advance(position, choices if game.meta.simultaneous else choices[position.movers[0]], seed)
        lines.append(f"  rewards {position.rewards}")
    lines += ["end", *(f"  seat {seat} sees {json.dumps(seen)}" for seat, seen in enumerate(position.observations))]
    return "\n".join([*lines, f"  state {position.state}", ""])


if __name__ == "__main__":
    with Worker() as started:
        for game_id in sys.argv[1:] or SHIPPED:
            (FOLDER / f"{game_id}.txt").write_text(playthrough(started, game_id), "utf-8")
