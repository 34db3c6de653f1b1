"""A background seat's move. It is chosen outside the match's lock, so that the others can look, move and resign."""

import time
from dataclasses import dataclass

from arena_server.agents.registry import agent_named, chooser_for
from arena_server.data.catalog.library import Library
from arena_server.engine.decision import fall_back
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
        agent = agent_named(match.seats[seat].kind)
        is_offered = self.opponents.offers(agent)
        if not is_offered and time.time() < match.turn_started_at + _WAIT_FOR_OTHER_SERVER_SECONDS:
            return
        game, spec = self.library.game(pin.id, pin.revision), self.library.spec(pin.id, pin.revision)
        if not self.opponents.is_ready(agent, spec, players):
            return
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

        def apply(referee: Referee) -> None:
            if referee.match.seats[seat].revision == revision:  # Otherwise the match has ended or moved on.
                referee.act_for_bot(seat, decision)

        self.match_service.change(match, apply)

    def _spend_model_move(self, match: Match) -> str | None:
        """Why the model may not be asked, if it may not."""
        with_person = any((seat.kind, seat.table_id) == ("human", match.host_table) for seat in match.seats)
        spent = self.admission.model_move(Payer(match.host_table, with_person, match.study))
        return spent and f"the limit of {spent} was reached."
