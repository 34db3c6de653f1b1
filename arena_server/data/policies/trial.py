"""A new policy's trial matches against random seats. None is stored."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random
from statistics import fmean
from typing import Any

from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import RANDOM, Bot, Context, policy_agent
from arena_server.data.selfplay.refereed import play_out
from arena_server.engine import seeds
from arena_server.engine.decision import Decision
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Pin
from arena_server.engine.meta import Meta
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.referee import new_match
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

_MATCHES = 8
_MOVES = 300
_CPU_SECONDS = 15.0
_STEPS_PER_MATCH = 2000


class _EnoughError(Exception):
    pass


@dataclass
class _Counted:
    """Stops a long trial, which has then found nothing wrong."""

    cpu: CpuBudget
    bot: Bot | None = None
    moves: int = 0

    def decide(self, info_state: InfoState, chooser: Random) -> Decision:
        if self.moves >= _MOVES or (self.moves and self.cpu.seconds_left <= 0):
            raise _EnoughError
        assert self.bot is not None
        self.moves += 1
        return self.bot.decide(info_state, chooser)


def try_source(name: str, source: str, game_source: str, foreign: bool) -> dict[str, Any]:
    """As a job takes its arguments."""
    return try_policy(PolicyCode(name, "javascript", source), GameSpec(game_source, foreign))


def try_policy(code: PolicyCode, spec: GameSpec) -> dict[str, Any]:
    agent, counted, returns, failure = policy_agent(code), _Counted(CpuBudget(_CPU_SECONDS)), [], None
    with Worker() as worker, suppress(_EnoughError):
        game, bots = spec.load(worker), dict[int, Bot]()
        pin = Pin.of(game, "", 1, spec.code_hash, validated=False)
        for number, (players, seat) in enumerate(_places(game.meta)):
            counted.bot = bots[players] = bots.get(players) or agent.bot(Context(game, players))
            seats = [(agent if one == seat else RANDOM).seat({}) for one in range(players)]
            referee = new_match(game, pin, seats, seeds.chosen_seed(f"trial/{number}"), seed_chosen=True)
            forfeit, match = play_out(referee, {seat: counted}, _STEPS_PER_MATCH), referee.match
            if forfeit:
                failure = _failure(forfeit, match.position.turn, seat, players, match.position.observations[seat])
                break
            if match.ending and match.ending.fault:
                raise ArenaError("game_error", f"The game broke in the trial: {match.ending.fault.message}.")
            returns += [seats[seat].total_reward] * bool(match.ending)
    result = {"matches": len(returns), "moves": counted.moves, "mean_return": fmean(returns) if returns else None}
    return {"ok": failure is None, "against": RANDOM.name, **result, "failure": failure}


def require_passed(trial: dict[str, Any]) -> None:
    if failure := trial["failure"]:
        raise ArenaError(
            "checks_failed", f"{failure['message']} It was not saved. Mend it and send it again.", trial=trial
        )


def _places(meta: Meta) -> Iterator[tuple[int, int]]:
    """Seat counts and seats: the usual count, and for the last two matches the fewest and the most."""
    usual, counts = meta.usual_seat_count, meta.seat_counts
    yield from ((usual, seat) for seat in islice(cycle(range(usual)), _MATCHES - 2))
    yield from ((counts[0], 0), (counts[-1], counts[-1] - 1))


def _failure(error: ForfeitError, turn: int, seat: int, players: int, observation: Any) -> dict[str, Any]:
    where = f"at turn {turn}, in seat {seat} of {players}" + (f", on line {error.line}" if error.line else "")
    facts = {"line": error.line, "turn": turn, "seat": seat, "players": players, "observation": observation}
    return {"message": f"The policy failed {where}: it {error.problem}.", **facts}
