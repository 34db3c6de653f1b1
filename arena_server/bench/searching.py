"""Search on real games: its cost beside the game's own, and how long people wait for a bot."""

import asyncio
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import quantiles
from typing import Any

from arena_server.agents.search.bot import SearchBot
from arena_server.agents.search.findings import Findings, Task
from arena_server.bench import peers
from arena_server.bench.bare_games import bare_steps
from arena_server.bench.loopback import Running, Wire, running, serve_command
from arena_server.bench.measure import Bench, Figure, rate_of
from arena_server.data.catalog.resolver import find_game
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.play import play_at_random
from arena_server.engine.sandbox.calls import Engine
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.seeds import chosen_seed

_SIMULATIONS = 200  # Those of `mcts`.
_POSITIONS = 6
_PEOPLE = 30
_TURNS_WAITED = 3
# The first bot of each game is the one that "Play a bot" gives.
_WAITED_FOR = {"card_duel": ("house", "mcts"), "othello": ("mcts",), "openspiel:chess": ("mcts:easy", "mcts")}


class _Searches:
    """Seat 0's choices, spread over one random match."""

    def __init__(self, worker: Worker, name: str, engine: Engine) -> None:
        game = find_game(name).load(worker)
        assert isinstance(game, JavaScriptGame)
        self.source, self.players = game.program.source, game.meta.usual_seat_count
        self._bot = SearchBot(replace(game, trusted=engine == "v8"), self.players, _SIMULATIONS)
        choices: list[tuple[InfoState, str]] = []
        info_state = None
        for turn in play_at_random(game, chosen_seed("bench"), self.players, random.Random(0)):
            info_state = following(game.meta, info_state, turn, 0)
            if len(info_state.view.legal_actions) > 1:
                choices.append((info_state, turn.position.state))
        self.info_states, self.states = zip(*choices[:: max(1, len(choices) // _POSITIONS)], strict=True)

    def rounds(self) -> Iterator[list[Findings]]:
        chooser = random.Random(0)
        while True:
            yield [self._bot.find(info_state, chooser, Task(_SIMULATIONS)) for info_state in self.info_states]

    def step_rate(self, seconds: float) -> float:
        return rate_of((sum(one.steps for one in found) for found in self.rounds()), seconds)

    def move_rate(self, seconds: float) -> float:
        return rate_of(map(len, self.rounds()), seconds)

    def bare_rate(self, engine: Engine, seconds: float) -> float:
        return rate_of(bare_steps(self.source, self.players, engine, starts=self.states), seconds)


def search(bench: Bench, engine: Engine = "quickjs") -> Iterator[Figure]:
    with Worker() as worker:
        for name in peers.REAL_GAMES:
            ours, title = _Searches(worker, name, engine), f"Search on {peers.ENGINES[engine]}, {name}"
            yield bench.compare(
                title, "steps/s", ours.step_rate, "Bare playouts", partial(ours.bare_rate, engine), 0.67
            )
            if (name, engine) == ("othello", "v8"):
                played = [info_state.lineage()[1:] for info_state in ours.info_states]
                theirs = peers.openspiel_searches(
                    name, [[one.public_move for one in past] for past in played], _SIMULATIONS
                )
                yield bench.compare(
                    title, "moves/s", ours.move_rate, "OpenSpiel's MCTSBot", partial(rate_of, theirs), 0.17
                )


async def _waits(server: Running, game: str, bot: str, people: int) -> list[float]:
    async def until_own_turn(wire: Wire, key: str, view: dict[str, Any]) -> dict[str, Any]:
        while not (view["your_turn"] or view["done"]):
            view = await wire.call(key, "wait_for_turn", timeout_seconds=50)
        return view

    async def play(number: int) -> list[float]:
        wire, chooser, waits = await Wire.to(server), random.Random(number), []
        key = await wire.new_table()
        view = await wire.call(key, "start_match", environment=game, seats=["agent", bot], seed=number)
        view = await until_own_turn(wire, key, view)
        for _ in range(_TURNS_WAITED):
            await together.wait()
            while view["your_turn"]:
                sent_at = time.perf_counter()
                view = await wire.move(key, view, chooser.choice(view["legal_actions"]))
            if not view["done"]:
                view = await until_own_turn(wire, key, view)
                waits.append(time.perf_counter() - sent_at)
        wire.close()
        return waits

    together = asyncio.Barrier(people)
    return [wait for waits in await asyncio.gather(*map(play, range(people))) for wait in waits]


def replies(bench: Bench) -> Iterator[Figure]:
    """Scripted seats stand in for the people. A wait is for the bot's whole turn, which may be several moves."""
    people = bench.count(_PEOPLE)
    with running(serve_command(bench.scratch / "replies")) as server:
        for game, bot in ((game, bot) for game, bots in _WAITED_FOR.items() for bot in bots):
            waits = asyncio.run(_waits(server, game, bot, people))
            name = f"The wait for {bot} at {game} when {people} move at once: 95th percentile"
            yield Figure(name, quantiles(waits, n=20, method="inclusive")[-1], "s")
