"""Creating a study. Whatever would fail later, while participants play, is refused now."""

import secrets
import time
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import Agent, agent_named
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.library import Library
from arena_server.data.store.studies import HUMAN, Study, StudyStore
from arena_server.engine import seeds
from arena_server.engine.information_state import InfoState
from arena_server.engine.move_validation import seat_count
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.seeds import new_token
from arena_server.engine.state import Game
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents
from arena_server.server.studies.recruiting import check_recruiting
from arena_server.server.studies.survey import stored_survey

CONSENT_CHARS = 50_000
_TITLE_CHARS = 200
_LONGEST_MOVE_SECONDS = 7 * 24 * 3600
_LONGEST_WAIT_SECONDS = 3600
_USUAL_WAIT_SECONDS = 300
_USUAL_PAIRED_MOVE_SECONDS = 120  # Without a clock, a partner who had left would be waited for all week.
_OPPONENTS = "random, house, mcts, cfr, policy:<name>, llm:<name> or human"


@dataclass(frozen=True)
class Design:
    opponents: Sequence[str]
    matches: int
    consent: str
    title: str | None = None
    places: int | None = None
    move_seconds: float | None = None
    players: int | None = None
    participant_param: str | None = None
    completion_url: str | None = None
    survey: str | None = None  # The file's text.
    wait_seconds: float | None = None


@dataclass(frozen=True)
class Designer:
    studies: StudyStore
    library: Library
    opponents: Opponents

    def create(self, edition: Edition, design: Design) -> Study:
        consent, title = _consent(design.consent), _title(design.title or edition.revision.name)
        if design.move_seconds is not None and not 1 <= design.move_seconds <= _LONGEST_MOVE_SECONDS:
            raise _invalid(f"--move-seconds takes 1 to {_LONGEST_MOVE_SECONDS:,}.")
        check_recruiting(design.participant_param, design.completion_url)
        survey = None if design.survey is None else stored_survey(design.survey)
        if not edition.validated and not edition.is_foreign:
            problem = f'"{edition.id}" has not passed the full checks, so it could break or leak in mid-study.'
            raise _invalid(f"{problem} Run `arena publish` on it first.")
        game = self.library.playable(edition)
        players = seat_count(game.meta, design.players)
        wait_seconds = _wait_seconds(design, players)
        parse = partial(self.opponents.parse, environment_id=edition.id, table_id=None, others=[HUMAN])
        opponents = _opponents(design.opponents, players, parse)
        try:
            self._try_out(opponents, edition, game, players)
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
            opponent=", ".join(map(_pinned_word, opponents)) or None,
            matches=design.matches,
            places=design.places,
            move_seconds=design.move_seconds or (_USUAL_PAIRED_MOVE_SECONDS if wait_seconds else None),
            created_at=time.time(),
            participant_param=design.participant_param,
            completion_url=design.completion_url,
            survey=survey,
            wait_seconds=wait_seconds,
        )
        self.studies.add(study)
        return study

    def _try_out(self, opponents: Sequence[Agent], edition: Edition, game: Game, players: int) -> None:
        """A deal, and one real decision each. The solution that `cfr` needs is stored, so no participant waits."""
        seed = seeds.new_seed()
        opening = game.start(seed, players)
        for opponent in (one for one in opponents if not one.instant and one.name != HUMAN):
            self.opponents.check(opponent, game, edition.spec, players)
            info_state = InfoState.opening(game.meta, opening, opening.movers[0])
            decision = self.opponents.decide(opponent, edition.spec, game, players, info_state, seed)
            if decision.fallback:
                raise opponent.refusal(f"its trial move failed: {str(decision.rationale).partition(': ')[2]}")


def _opponents(words: Sequence[str], players: int, parse: Callable[[str], Agent]) -> list[Agent]:
    if players == 1 and words:
        raise _invalid("A game of one seat has no opponent. Leave out --opponent.")
    if players > 1 and not words:
        raise _invalid(f"This game has {players} seats. Name who fills the others with --opponent: {_OPPONENTS}.")
    if {"agent", "open"} & set(words):
        problem = "A study's opponent is the server or another participant, and never the visitor's own."
        raise _invalid(f"{problem} Use {_OPPONENTS}.")
    try:
        opponents = [agent_named(word) if word == HUMAN else parse(word) for word in words]
    except ArenaError as error:
        raise _invalid(error.message.replace("seats:", "--opponent:", 1)) from None
    conditions = list(map(_pinned_word, opponents))
    if twice := [word for word in conditions if conditions.count(word) > 1]:
        raise _invalid(f"--opponent names {twice[0]} twice. Each is a condition, and fills every other seat.")
    return opponents


def _wait_seconds(design: Design, players: int) -> float | None:
    if HUMAN not in design.opponents:
        if design.wait_seconds is not None:
            raise _invalid("--wait-seconds is for the waiting room, which only a study with --opponent human has.")
        return None
    if design.places is not None and design.places < players:
        raise _invalid(f"--opponent human needs {players} participants for a match. Raise --participants.")
    if design.wait_seconds is not None and not 1 <= design.wait_seconds <= _LONGEST_WAIT_SECONDS:
        raise _invalid(f"--wait-seconds takes 1 to {_LONGEST_WAIT_SECONDS:,}.")
    return design.wait_seconds or _USUAL_WAIT_SECONDS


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
