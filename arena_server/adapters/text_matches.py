"""A match in which some seats answer in text. They are asked and read as a model's seat is, by the same referee."""

import math
import os
import warnings
from collections.abc import Mapping
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from arena_server.adapters.errors import BrokenGameError, UsageError
from arena_server.adapters.loading import data_folder, database_url, models_file
from arena_server.agents.llm.config import load_models
from arena_server.agents.llm.faults import ModelError
from arena_server.agents.llm.prompt_style import load_style
from arena_server.agents.llm.providers.dialect import Question
from arena_server.agents.llm.reply import InvalidReplyError
from arena_server.agents.llm.retry import retry_note
from arena_server.agents.llm.turn import ModelTurn
from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import Bot, Context, checked_bot, decide, parse_agent
from arena_server.data.catalog.resolver import find_game
from arena_server.data.policies.catalog import operators_policies
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Pin, Seat
from arena_server.engine.referee import Referee, new_match
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.own_worker import OwnWorker
from arena_server.engine.talk import has_talk, talk_for_bots

Name = str | PathLike[str]


class TextGame:
    """A game, and the settings that all its matches share."""

    def __init__(self, game: Name, prompt: Name, talk: bool | None, on_illegal: float, retries: int) -> None:
        for argument, value in (("game", game), ("prompt", prompt)):
            if not isinstance(value, str | PathLike):
                raise UsageError(f"{argument} must be a name or a path, not a {type(value).__name__}.")
        if not isinstance(on_illegal, int | float) or isinstance(on_illegal, bool) or not math.isfinite(on_illegal):
            raise UsageError(f"on_illegal must be a return such as -2, not {on_illegal!r:.40}.")
        if type(retries) is not int or retries < 0:
            raise UsageError(f"retries must be a whole number from 0, not {retries!r:.40}.")
        self.on_illegal, self.retries, self.style = float(on_illegal), retries, load_style(prompt)
        self.named = find_game(game if isinstance(game, str) else str(Path(game).absolute()), database_url())
        with closing(OwnWorker()) as worker:  # It starts again in whichever process first plays.
            self.game = self.named.load(worker)
        self.talk = has_talk(self.game.meta, talk)
        self._has_warned = False

    def bot(self, opponent: Name, players: int) -> Bot | None:
        """None plays at random."""
        if not isinstance(opponent, str | PathLike):
            raise UsageError('opponent must be a name such as "mcts", or the path of a policy.')
        word, spec, solution = os.fspath(opponent), self.named.spec, None
        models = load_models(models_file()) if word.startswith("llm:") else {}
        agent = parse_agent(word, models, find_policy=operators_policies(self.named.id, database_url(), data_folder()))
        if agent.needs_solution:
            from arena_server.data.solutions import Solutions

            with closing(Solutions(None)) as solutions:
                solutions.check(spec, players)
                solution = solutions.policy(spec, players)
        return None if agent.instant else checked_bot(agent, Context(self.game, players, solution, models))

    def start(self, seed: str, players: int) -> "TextMatch":
        named = self.named
        pin = Pin.of(self.game, named.id, named.revision, named.spec.code_hash, validated=named.validated)
        seats = [Seat("llm", interface="llm") for _ in range(players)]
        referee = new_match(self.game, pin, seats, seed, seed_chosen=True)
        referee.match.talk = self.talk
        started = TextMatch(self, referee)
        started.require_sound()
        position = referee.match.position
        referee.info_states = {seat: InfoState.opening(self.game.meta, position, seat) for seat in range(players)}
        return started

    def warn_if_illegal_pays(self, least_return: float) -> None:
        if least_return < self.on_illegal and not self._has_warned:
            self._has_warned = True
            problem = f"Legal play returned {least_return:g}, and an illegal answer returns {self.on_illegal:g}"
            warnings.warn(f"{problem}, so a model can gain by one. Lower on_illegal.", stacklevel=2)


@dataclass
class TextMatch:
    rules: TextGame
    referee: Referee
    offender: int | None = None  # The seat whose answer was not legal.
    faults: list[ModelError] = field(default_factory=list)  # Of the open turn.

    @property
    def seat(self) -> int | None:
        """Who is asked next, until the match is over. In a simultaneous turn the seats answer in order, unseen."""
        return next(iter(self.referee.match.awaited), None)

    def copy(self) -> "TextMatch":
        referee = self.referee
        copied = replace(referee, match=deepcopy(referee.match), info_states=dict(referee.info_states))
        return replace(self, referee=copied, faults=list(self.faults))

    def question(self) -> Question:
        return self._turn().question(self.rules.style, retry_note(self.faults))

    def answer(self, text: str) -> str | None:
        """Plays it, or says what is wrong with it."""
        if not isinstance(text, str):
            raise UsageError(f"An answer is the model's text, not a {type(text).__name__}.")
        turn = self._turn()
        try:
            decision = turn.read(text)
        except InvalidReplyError as fault:
            self.faults.append(fault)
            if len(self.faults) > self.rules.retries:
                self.forfeit(turn.info_state.seat)
            return fault.complaint
        except GameError as error:
            raise BrokenGameError.of(error) from None
        self.faults.clear()
        self.referee.act_for_bot(turn.info_state.seat, decision)
        self.require_sound()
        return None

    def forfeit(self, seat: int) -> None:
        self.offender = seat
        self.referee.forfeit(seat)

    def play_bot(self, bot: Bot | None) -> None:
        """One move, for whichever seat is next."""
        turn, referee = self._turn(), self.referee
        try:
            decision = decide(bot, turn.info_state, referee.match.seed, turn.talk) if bot else None
        except ForfeitError as error:
            warnings.warn(f"The opponent forfeited, because it {error}.", stacklevel=2)
            referee.forfeit(turn.info_state.seat)
        except GameError as error:
            referee.fail(error)
        else:
            referee.act_for_bot(turn.info_state.seat, decision)
        self.require_sound()

    def returns(self) -> Mapping[int, float]:
        """Of a match that is over."""
        earned = {number: seat.total_reward for number, seat in enumerate(self.referee.match.seats)}
        if self.offender is not None:
            return earned | {self.offender: self.rules.on_illegal}
        self.rules.warn_if_illegal_pays(min(earned.values()))
        return earned

    def outcome(self, seat: int) -> dict[str, Any]:
        ending = self.referee.match.ending
        return {"reason": ending and ending.reason, "invalid_move": seat == self.offender}

    def require_sound(self) -> None:
        """A game's fault is nobody's result."""
        if (ending := self.referee.match.ending) and ending.fault:
            advice = "`arena validate` shows how to repair it."
            raise BrokenGameError(f"The game is at fault: {ending.fault.message}. {advice}")

    def _turn(self) -> ModelTurn:
        if (seat := self.seat) is None:
            raise UsageError("This match is over. Call reset() for another.")
        match = self.referee.match
        return ModelTurn(self.rules.game, len(match.seats), self.referee.info_states[seat], talk_for_bots(match))
