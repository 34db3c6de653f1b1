"""Plays a run's matches through the same referee as a live match, and writes the same rows."""

from functools import cache, partial

from arena_server.agents import registry
from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.registry import bot_seat
from arena_server.data.episodes.archive import archive_lines
from arena_server.data.selfplay.batch import Batch, unsaved_episode
from arena_server.data.selfplay.in_engine import InEngine
from arena_server.data.selfplay.plan import Plan
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Match, Pin
from arena_server.engine.referee import Referee, dealt
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.engine.state import move_of


class Host:
    def __init__(self, plan: Plan, sandbox: Sandbox) -> None:
        self._plan = plan
        self._game = game = plan.game.spec.load(sandbox)
        named = plan.game
        self._pin = Pin.of(game, named.id, named.revision, named.spec.code_hash, validated=named.validated)
        self._bot = cache(
            partial(registry.make_bot, game=game, players=plan.players, policy=plan.policy, models=plan.models)
        )
        self._in_engine = None
        if plan.bots == {"random"} and isinstance(game, JavaScriptGame):
            self._in_engine = InEngine.if_faithful(game, self._random_match)

    def play(self, numbers: range) -> Batch:
        """Each match depends on its seed alone, so it comes out the same in any process and in any order."""
        batch, seeds = Batch(), [self._plan.seed_of(number) for number in numbers]
        while (done := len(batch.outcomes)) < len(seeds):
            if not (self._in_engine and self._in_engine.play(seeds[done:], batch)):
                _add(self.refereed(self._plan.lineups[numbers[done] % len(self._plan.lineups)], seeds[done]), batch)
        return batch

    def _random_match(self, seed: str) -> Match:
        return self.refereed(self._plan.lineups[0], seed)

    def refereed(self, names: tuple[str, ...], seed: str) -> Match:
        seats = [bot_seat(name, self._plan.models) for name in names]
        referee = dealt(self._game, self._pin, seats, seed, seed_chosen=self._plan.seed is not None)
        match, meta = referee.match, self._game.meta
        thinkers = [seat for seat, name in enumerate(names) if name != "random"]
        info_states = {seat: InfoState.opening(meta, match.position, seat) for seat in thinkers}
        while not match.ending:
            choices: list[str | None] = [None] * len(seats)
            for seat in match.awaited:
                choices[seat] = self._act(referee, seat, info_states.get(seat))
            move = move_of(meta, choices)
            info_states = {
                seat: info_state.after(meta, move, match.position) for seat, info_state in info_states.items()
            }
        return match

    def _act(self, referee: Referee, seat: int, info_state: InfoState | None) -> str:
        if info_state is None:
            decision = referee.random_decision(seat)
        else:
            bot = self._bot(referee.match.seats[seat].kind)
            decision = bot.decide(info_state, registry.chooser_for(referee.match.seed, info_state))
        referee.act_for_bot(seat, decision)
        return decision.action


def _add(match: Match, batch: Batch) -> None:
    assert match.ending is not None
    episode = unsaved_episode(match)
    batch.blocks.append(b"".join(archive_lines([episode])))
    names, returns = tuple(seat.kind for seat in match.seats), tuple(seat.total_reward for seat in match.seats)
    batch.outcomes.append((names, returns, match.length, match.ending.reason))
    if fallbacks := [(step["seat"], step["rationale"]) for step in episode["steps"] if step["fallback"]]:
        batch.fallbacks.update(names[seat] for seat, _ in fallbacks)
        batch.causes[len(batch.outcomes) - 1] = causes_by_seat(fallbacks)
    if match.ending.fault and not batch.first_fault:
        batch.first_fault = {"message": match.ending.fault.message, "seed": match.seed}
