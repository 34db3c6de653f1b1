"""Classes for the `environment_factory` of TRL's GRPOTrainer, which makes a tool of every other public method."""

import json
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

from arena_server.adapters.episode import not_running, seed_after
from arena_server.adapters.errors import UsageError
from arena_server.adapters.text_matches import Name, TextGame, TextMatch
from arena_server.agents.llm.prompt import system_prompt
from arena_server.engine import seeds
from arena_server.engine.move_validation import seat_count
from arena_server.errors import ArenaError

_DEALS_TRIED = 100


class Table:
    """A game with an opponent. The rollouts of a trainer share one, and so one worker."""

    def __init__(self, rules: TextGame, opponent: Name, seat: int | None, players: int | None) -> None:
        self.rules, self.players = rules, seat_count(rules.game.meta, players)
        self._seat = None if seat is None else self.seat_for(0, seat)
        self._bot = rules.bot(opponent, self.players)
        # The rollouts of a group come in a row, and must get one turn even from a bot that does not repeat itself.
        self.some_turn = lru_cache(maxsize=1)(self._some_turn)

    def seat_for(self, number: int, given: int | None = None) -> int:
        if given is None:
            return number % self.players if self._seat is None else self._seat
        if type(given) is not int or not 0 <= given < self.players:
            raise UsageError(f"seat must be from 0 to {self.players - 1}, or None for each in turn, not {given!r:.40}.")
        return given

    def play_on(self, match: TextMatch, until: int | None = None) -> None:
        """To that seat's turn, or to the end."""
        while match.seat not in (None, until):
            match.play_bot(self._bot)

    def first_turn(self, seed: str, seat: int) -> TextMatch:
        """A deal that ends before the seat can move has nothing to teach, so the next is taken."""
        for _ in range(_DEALS_TRIED):
            match = self.rules.start(seed, self.players)
            self.play_on(match, seat)
            if match.seat == seat:
                return match
            seed = seed_after(seed)
        raise UsageError(f"Seat {seat} had no move in {_DEALS_TRIED} matches. Choose another seat or opponent.")

    def _some_turn(self, seed: str, seat: int) -> TextMatch:
        """Each of the seat's turns in a match of the bot's is as likely as any other."""
        match, chooser, turns = self.first_turn(seed, seat), random.Random(seeds.derive(seed, "turn")), 0
        chosen = match
        while match.seat == seat:
            turns += 1
            if not chooser.randrange(turns):
                chosen = match.copy()
            match.play_bot(self._bot)
            self.play_on(match, seat)
        return chosen


class Rollout:
    _table: ClassVar[Table]
    _match: TextMatch | None = None
    _seat = 0

    @classmethod
    def rows(cls, count: int, seed: int | str = 0) -> list[dict[str, Any]]:
        """For the trainer's dataset. The rollouts of one row get the same deal."""
        table, rows = cls._table, []
        for number in range(count):
            seat = table.seat_for(number)
            system = system_prompt(table.rules.game.meta, seat, table.players, table.rules.style)
            prompt = [{"role": "system", "content": system}, {"role": "user", "content": ""}]
            rows.append({"prompt": prompt, "seed": seeds.chosen_seed(f"{seed}/{number}"), "seat": seat})
        return rows

    def reset(self, seed: int | str | None = None, seat: int | None = None, prompt: Any = (), **_row: Any) -> str:
        """What the trainer adds to the row's last message. The rules come first, if the row does not have them."""
        deal = seeds.new_seed() if seed is None else seeds.chosen_seed(seed)
        self._match, self._seat = None, self._table.seat_for(seeds.init_argument(deal), seat)
        self._match = self._start(deal)
        system, user, _ = self._match.question()
        return user if {"role": "system", "content": system} in [*prompt] else f"{system}\n\n{user}"

    def _start(self, seed: str) -> TextMatch:
        raise NotImplementedError

    @property
    def _running(self) -> TextMatch:
        if self._match is None:
            raise not_running()
        return self._match


class WholeMatch(Rollout):
    """The model plays a match, by calling a tool whose arguments are a seat's answer."""

    _failure: ArenaError | None = None

    def _start(self, seed: str) -> TextMatch:
        self._failure = None
        return self._table.first_turn(seed, self._seat)

    def play(self, action: str, rationale: str = "", input: Any = None, confidence: int = 3, say: str = "") -> str:  # noqa: A002
        """Give your reply by calling this, at every turn until the match is over. It returns your next turn.

        Args:
            action: One of the legal actions.
            rationale: Why.
            input: The action's input, if it takes one.
            confidence: From 1 to 5.
            say: Table talk, if you are asked for it.
        """
        match = self._running
        reply = {"rationale": rationale, "action": action, "input": input, "confidence": confidence, "say": say}
        if match.seat is not None and not self._failure:
            try:
                match.answer(json.dumps(reply))
                self._table.play_on(match, self._seat)
            except ArenaError as error:
                self._failure = error  # The trainer would show it to the model, and carry on.
        return "The match is over." if match.seat is None or self._failure else match.question().user

    def get_reward(self) -> float:
        """To stop before the end is an illegal answer, or it would be a way out of a lost match."""
        if self._failure:
            raise self._failure
        match = self._running
        if match.seat is not None:
            match.forfeit(self._seat)
        return match.returns()[self._seat]


class OneMove(Rollout):
    """The model gives one answer, in a seat's own words. The bot makes the seat's other moves."""

    def _start(self, seed: str) -> TextMatch:
        return self._table.some_turn(seed, self._seat)

    @classmethod
    def reward(cls, completions: Sequence[Any], environments: Sequence["OneMove"], **_others: Any) -> list[float]:
        """For the trainer's `reward_funcs`, since an environment is not shown a plain answer."""
        texts = (one if isinstance(one, str) else one[-1].get("content") or "" for one in completions)
        return [rollout._return_after(text) for rollout, text in zip(environments, texts, strict=True)]

    def _return_after(self, text: str) -> float:
        match = self._running.copy()
        if match.answer(text) and match.seat is not None:
            match.forfeit(self._seat)
        self._table.play_on(match)
        return match.returns()[self._seat]


def rollout_class(table: Table, *, one_move: bool) -> type[Any]:
    """The trainer logs a reward under the class's name."""
    return type("Arena", (OneMove if one_move else WholeMatch,), {"_table": table})
