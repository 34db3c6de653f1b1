"""Creating a study. Whatever would fail later, while participants play, is refused now."""

import secrets
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import Agent
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.library import Library
from arena_server.data.store.studies import Study, StudyStore
from arena_server.engine import seeds
from arena_server.engine.information_state import InfoState
from arena_server.engine.move_validation import seat_count
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.seeds import new_token
from arena_server.engine.state import Game
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents

CONSENT_CHARS = 50_000
_TITLE_CHARS = 200
_LONGEST_MOVE_SECONDS = 7 * 24 * 3600
_OPPONENTS = "random, house, mcts, cfr, policy:<name> or llm:<name>"


@dataclass(frozen=True)
class Design:
    opponent: str | None
    matches: int
    consent: str
    title: str | None = None
    places: int | None = None
    move_seconds: float | None = None
    players: int | None = None


@dataclass(frozen=True)
class Designer:
    studies: StudyStore
    library: Library
    opponents: Opponents

    def create(self, edition: Edition, design: Design) -> Study:
        consent, title = _consent(design.consent), _title(design.title or edition.revision.name)
        if design.move_seconds is not None and not 1 <= design.move_seconds <= _LONGEST_MOVE_SECONDS:
            raise _invalid(f"--move-seconds takes 1 to {_LONGEST_MOVE_SECONDS:,}.")
        if not edition.validated and not edition.is_foreign:
            problem = f'"{edition.id}" has not passed the full checks, so it could break or leak in mid-study.'
            raise _invalid(f"{problem} Run `arena publish` on it first.")
        game = self.library.playable(edition)
        players = seat_count(game.meta, design.players)
        opponent = _opponent(
            design.opponent, players, partial(self.opponents.parse, environment_id=edition.id, table_id=None)
        )
        try:
            self._try_out(opponent, edition, game, players)
        except GameError as error:
            raise ArenaError("game_error", f'"{edition.id}" broke in a trial: {error}.') from None
        except ForfeitError as error:
            raise _invalid(f"--opponent: the policy failed its trial move, because it {error}.") from None
        study = Study(
            id="s" + secrets.token_hex(6),
            token=new_token("l"),
            title=title,
            consent=consent,
            environment_id=edition.id,
            revision=edition.number,
            players=players,
            opponent=_pinned_word(opponent) if opponent else None,
            matches=design.matches,
            places=design.places,
            move_seconds=design.move_seconds,
            created_at=time.time(),
        )
        self.studies.add(study)
        return study

    def _try_out(self, opponent: Agent | None, edition: Edition, game: Game, players: int) -> None:
        """A deal, and one real decision. The solution that `cfr` needs for it is stored, so no participant waits."""
        seed = seeds.new_seed()
        opening = game.start(seed, players)
        if opponent is None or opponent.instant:
            return
        self.opponents.check(opponent, game, edition.spec, players)
        info_state = InfoState.opening(game.meta, opening, opening.movers[0])
        decision = self.opponents.decide(opponent, edition.spec, game, players, info_state, seed)
        if decision.fallback:
            raise opponent.refusal(f"its trial move failed: {str(decision.rationale).partition(': ')[2]}")


def _opponent(word: str | None, players: int, parse: Callable[[str], Agent]) -> Agent | None:
    if players == 1:
        if word is not None:
            raise _invalid("A game of one seat has no opponent. Leave out --opponent.")
        return None
    if word is None:
        raise _invalid(f"This game has {players} seats. Name who fills the others with --opponent: {_OPPONENTS}.")
    if word in ("human", "agent", "open"):
        problem = "A study's opponent is played by the server, so that it is always there and never the visitor's own."
        raise _invalid(f"{problem} Use {_OPPONENTS}.")
    try:
        return parse(word)
    except ArenaError as error:
        raise _invalid(error.message.replace("seats:", "--opponent:", 1)) from None


def _pinned_word(opponent: Agent) -> str:
    """A policy's version stays the same for the whole study."""
    return f"policy:{opponent.policy.label}" if opponent.policy else opponent.name


def _consent(text: str) -> str:
    if not text.strip():
        raise _invalid("The consent text is empty. Write what participants agree to.")
    if len(text) > CONSENT_CHARS:
        raise ArenaError("too_large", f"The consent text is over the limit of {CONSENT_CHARS:,} characters.")
    if any(unicodedata.category(letter) == "Cc" and letter not in "\t\n\r\f" for letter in text):
        raise _invalid("The consent text holds control characters. Save it as plain text in UTF-8.")
    return text.strip()


def _title(text: str) -> str:
    title = " ".join(text.split())
    if not 0 < len(title) <= _TITLE_CHARS or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in title):
        raise _invalid(f"--title takes 1 to {_TITLE_CHARS} characters of plain text.")
    return title


def _invalid(message: str) -> ArenaError:
    return ArenaError("invalid_arguments", message)
