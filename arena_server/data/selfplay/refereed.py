"""Plays a run's matches through the same referee as a live match, and writes the same rows."""

import orjson

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.registry import Context, agent_named, decide
from arena_server.data.episodes.archive import ascii_json
from arena_server.data.episodes.rows import episode_row
from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.in_engine import InEngine
from arena_server.data.selfplay.plan import Plan
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Match, Pin
from arena_server.engine.referee import new_match
from arena_server.engine.sandbox.calls import GameError, Sandbox
from arena_server.engine.state import Game
from arena_server.engine.talk import talk_for_bots


class MatchRunner:
    def __init__(self, plan: Plan, sandbox: Sandbox) -> None:
        self._plan = plan
        self._game = game = plan.game.spec.load(sandbox)
        named = plan.game
        self._pin = Pin.of(game, named.id, named.revision, named.spec.code_hash, validated=named.validated)
        context = Context(game, plan.players, plan.policy, plan.models)
        self._bots = {agent.name: agent.bot(context) for agent in plan.agents if not agent.instant}
        self._in_engine = None
        if not self._bots and isinstance(game, JavaScriptGame) and not game.meta.has_inputs:
            self._in_engine = InEngine.if_rows_agree(game, lambda cut, seed: self.refereed(plan.lineups[0], seed, cut))

    def play(self, numbers: range) -> Batch:
        """Each match depends on its seed alone, so it comes out the same in any process and in any order."""
        batch, seeds = Batch(), [self._plan.seed_of(number) for number in numbers]
        while (done := len(batch.outcomes)) < len(seeds):
            if not (self._in_engine and self._in_engine.play(seeds[done:], batch)):
                _add(self.refereed(self._plan.lineups[numbers[done] % len(self._plan.lineups)], seeds[done]), batch)
        return batch

    def refereed(self, names: tuple[str, ...], seed: str, game: Game | None = None) -> Match:
        game, seats = game or self._game, [agent_named(name).seat(self._plan.models) for name in names]
        referee = new_match(game, self._pin, seats, seed, seed_chosen=self._plan.seed is not None)
        match = referee.match
        referee.info_states = {
            n: InfoState.opening(game.meta, match.position, n) for n, seat in enumerate(seats) if not seat.instant
        }
        while awaited := match.awaited:
            seat = awaited[0]
            decision = None
            if info_state := referee.info_states.get(seat):
                try:
                    decision = decide(self._bots[names[seat]], info_state, seed, talk_for_bots(match))
                except GameError as error:
                    referee.fail(error)
                    break
            referee.act_for_bot(seat, decision)
        return match


def _add(match: Match, batch: Batch) -> None:
    assert match.ending is not None
    documents = [step.document for step in match.unsaved_steps]
    lines = (text.encode() if text.isascii() else ascii_json(orjson.loads(text)) for text in documents)
    batch.blocks.append(b"\n".join([ascii_json(episode_row(match, match.unsaved_messages)), *lines, b""]))
    names, returns = tuple(seat.kind for seat in match.seats), tuple(seat.total_reward for seat in match.seats)
    batch.outcomes.append((names, returns, match.length, match.ending.reason))
    if any(seat.fallbacks for seat in match.seats):
        fallbacks = [(step["seat"], step["rationale"]) for step in map(orjson.loads, documents) if step["fallback"]]
        batch.fallbacks.update(names[seat] for seat, _ in fallbacks)
        batch.causes[len(batch.outcomes) - 1] = causes_by_seat(fallbacks)
    if match.ending.fault and not batch.first_fault:
        batch.first_fault = {"message": match.ending.fault.message, "seed": match.seed}
