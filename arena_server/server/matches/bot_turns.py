"""A background seat's move. It is chosen outside the match's lock, so that the others can look, move and resign."""

import time
from dataclasses import dataclass

from arena_server.agents.policies.turns import ForfeitError
from arena_server.agents.registry import chooser_for
from arena_server.data.catalog.library import Library
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.match import Match
from arena_server.engine.referee import Referee
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.talk import talk_for_bots
from arena_server.server.limits.admission import Admission, Payer
from arena_server.server.matches.opponents import Opponents
from arena_server.server.matches.service import MatchService

# Another process on the same store may have a model that this one lacks.
_WAIT_FOR_OTHER_SERVER_SECONDS = 30


@dataclass(frozen=True)
class BotTurns:
    match_service: MatchService
    library: Library
    opponents: Opponents
    admission: Admission

    def move(self, which: str | Match) -> None:
        """The match is given by its id, or as just loaded."""
        match = self.match_service.load(which) if isinstance(which, str) else which
        seat = match.awaited_in_background
        if seat is None:
            return
        pin, players, revision = match.environment, len(match.seats), match.seats[seat].revision
        agent = self.opponents.in_seat(match, seat)
        is_offered = self.opponents.offers(agent)
        if not is_offered and time.time() < match.turn_started_at + _WAIT_FOR_OTHER_SERVER_SECONDS:
            return
        game, spec = self.library.game(pin.id, pin.revision), self.library.spec(pin.id, pin.revision)
        if not self.opponents.is_ready(agent, spec, players):
            return
        decision: Decision | None
        try:
            info_state = self.match_service.info_states.of(match, game, seat)
            if agent.model and is_offered and (spent := self._spend_model_move(match)):
                if match.study:
                    return  # It stays due. A random move would spoil a match that counts.
                decision = fall_back(game, info_state, chooser_for(match.seed, info_state), spent, retries=0)
            else:
                decision = self.opponents.decide(
                    agent, spec, game, players, info_state, match.seed, talk_for_bots(match)
                )
        except GameError as error:
            self.match_service.fail(match.id, error)
            return
        except ForfeitError as error:
            assert agent.policy is not None
            note = f"It forfeited match {match.id}, because it {error}."
            self.opponents.policies.store.note(pin.id, agent.policy.name, agent.policy.version or 0, note)
            decision = None

        def apply(referee: Referee) -> None:
            if referee.match.seats[seat].revision != revision:  # The match has ended or moved on.
                return
            if decision is None:
                referee.forfeit(seat)
            else:
                referee.act_for_bot(seat, decision)

        self.match_service.change(match, apply)

    def _spend_model_move(self, match: Match) -> str | None:
        """Why the model may not be asked, if it may not."""
        with_person = any((seat.kind, seat.table_id) == ("human", match.host_table) for seat in match.seats)
        spent = self.admission.model_move(Payer(match.host_table, with_person, match.study))
        return spent and f"the limit of {spent} was reached."
