"""Plays a run's matches through the same referee as a live match, and writes the same rows."""

import math
from collections.abc import Mapping

import orjson

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import Bot, Context, decide
from arena_server.data.episodes.archive import ascii_json
from arena_server.data.episodes.rows import episode_row
from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.in_engine import InEngine
from arena_server.data.selfplay.plan import Plan
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Match, Pin
from arena_server.engine.referee import Referee, new_match
from arena_server.engine.sandbox.calls import GameError, Sandbox
from arena_server.engine.state import Game
from arena_server.engine.talk import talk_for_bots


class MatchRunner:
    def __init__(self, plan: Plan, sandbox: Sandbox) -> None:
        self.plan = plan
        self._game = game = plan.game.spec.load(sandbox)
        named = plan.game
        self._pin = Pin.of(game, named.id, named.revision, named.spec.code_hash, validated=named.validated)
        context = Context(game, plan.players, plan.solution, plan.models)
        self._bots = {agent.name: agent.bot(context) for agent in plan.agents if not agent.instant}
        self._in_engine = None
        if not self._bots and isinstance(game, JavaScriptGame) and not game.meta.has_inputs:
            self._in_engine = InEngine.if_rows_agree(
                game, lambda cut, seed: self.refereed(plan.lineups[0], seed, cut)[0]
            )

    def play(self, numbers: range) -> Batch:
        """Each match depends on its seed alone, so it comes out the same in any process and in any order."""
        batch, seeds = Batch(), [self.plan.seed_of(number) for number in numbers]
        while (done := len(batch.outcomes)) < len(seeds):
            if not (self._in_engine and self._in_engine.play(seeds[done:], batch)):
                names = self.plan.lineups[numbers[done] % len(self.plan.lineups)]
                _add(*self.refereed(names, seeds[done]), names, batch)
        return batch

    def refereed(
        self, names: tuple[str, ...], seed: str, game: Game | None = None
    ) -> tuple[Match, ForfeitError | None]:
        seats = [self.plan.agent(name).seat(self.plan.models) for name in names]
        referee = new_match(game or self._game, self._pin, seats, seed, seed_chosen=self.plan.seed is not None)
        bots = {seat: self._bots[name] for seat, name in enumerate(names) if name in self._bots}
        return referee.match, play_out(referee, bots)


def play_out(referee: Referee, bots: Mapping[int, Bot], most_steps: float = math.inf) -> ForfeitError | None:
    """The seats that are not in `bots` play at random. Gives the reason if a policy has forfeited."""
    match = referee.match
    if not match.ending:
        referee.info_states = {seat: InfoState.opening(referee.game.meta, match.position, seat) for seat in bots}
    while (awaited := match.awaited) and match.length < most_steps:
        seat, known = awaited[0], referee.info_states
        try:
            decision = decide(bots[seat], known[seat], match.seed, talk_for_bots(match)) if seat in bots else None
        except GameError as error:
            referee.fail(error)
        except ForfeitError as error:
            referee.forfeit(seat)
            return error
        else:
            referee.act_for_bot(seat, decision)
    return None


def _add(match: Match, forfeit: ForfeitError | None, names: tuple[str, ...], batch: Batch) -> None:
    assert match.ending is not None
    documents = [step.document for step in match.unsaved_steps]
    lines = (text.encode() if text.isascii() else ascii_json(orjson.loads(text)) for text in documents)
    batch.blocks.append(b"\n".join([ascii_json(episode_row(match, match.unsaved_messages)), *lines, b""]))
    returns = tuple(seat.total_reward for seat in match.seats)
    batch.outcomes.append((names, returns, match.length, match.ending.reason))
    if any(seat.fallbacks for seat in match.seats):
        fallbacks = [(step["seat"], step["rationale"]) for step in map(orjson.loads, documents) if step["fallback"]]
        batch.fallbacks.update(names[seat] for seat, _ in fallbacks)
        batch.causes[len(batch.outcomes) - 1] = causes_by_seat(fallbacks)
    if forfeit and (seat := match.ending.by) is not None:
        batch.causes.setdefault(len(batch.outcomes) - 1, {})[seat] = "failure"
        batch.forfeits.setdefault(names[seat], f"at turn {match.position.turn} of seed {match.seed} it {forfeit}")
    if match.ending.fault and not batch.first_fault:
        batch.first_fault = {"message": match.ending.fault.message, "seed": match.seed}
