"""An Arena game with TextArena's interface. The caller answers for every seat."""

from typing import Any

from arena_server.adapters.episode import not_running, seed_after
from arena_server.adapters.text_matches import TextGame, TextMatch
from arena_server.engine import seeds
from arena_server.engine.move_validation import seat_count


class ArenaTextEnv:
    def __init__(self, rules: TextGame) -> None:
        self._rules = rules
        self._match: TextMatch | None = None
        self._next_seed: str | None = None

    def reset(self, num_players: int | None = None, seed: int | str | None = None) -> None:
        """One seeded reset fixes the deals of all the unseeded ones after it."""
        players = seat_count(self._rules.game.meta, num_players)
        deal = (self._next_seed or seeds.new_seed()) if seed is None else seeds.chosen_seed(seed)
        self._match, self._next_seed = None, seed_after(deal)
        self._match = self._rules.start(deal, players)

    def get_observation(self) -> tuple[int, str]:
        """The seat that is to answer, and its two messages as one text."""
        match = self._running
        question = match.question()
        assert match.seat is not None
        return match.seat, f"{question.system}\n\n{question.user}"

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self._running.question().messages

    @property
    def schema(self) -> dict[str, Any]:
        return self._running.question().schema

    def step(self, action: str) -> tuple[bool, dict[str, Any]]:
        problem = self._running.answer(action)
        return self._running.seat is None, {"illegal_action": problem} if problem else {}

    def close(self) -> tuple[dict[int, float] | None, dict[int, dict[str, Any]]]:
        """Each seat's return, once the match is over. The worker is kept, since a loop calls this after every match."""
        if (match := self._match) is None:
            return None, {}
        match.require_sound()
        outcomes = {seat: match.outcome(seat) for seat in range(len(match.referee.match.seats))}
        return dict(match.returns()) if match.seat is None else None, outcomes

    @property
    def _running(self) -> TextMatch:
        if self._match is None:
            raise not_running()
        return self._match
