"""A slow seat's move. It is chosen outside the match's lock, so that the others can look, move and resign meanwhile."""

import time
from dataclasses import dataclass

from arena_server.agents import registry
from arena_server.data.catalog.library import Library
from arena_server.engine.decision import fall_back
from arena_server.engine.match import Match
from arena_server.engine.referee import Referee
from arena_server.engine.sandbox.calls import GameError
from arena_server.server.limits.admission import Admission, Payer
from arena_server.server.matches.information_states import InfoStateCache
from arena_server.server.matches.opponents import Opponents
from arena_server.server.matches.service import MatchService

# Another process on the same store may have a model that this one lacks.
_WAIT_FOR_OTHER_SERVER_SECONDS = 30


@dataclass(frozen=True)
class BotTurns:
    match_service: MatchService
    library: Library
    opponents: Opponents
    info_states: InfoStateCache
    admission: Admission

    def move(self, match_id: str) -> None:
        match = self.match_service.load(match_id)
        seat = match.awaited_thinker
        if seat is None:
            return
        pin, thinker = match.environment, match.seats[seat]
        if (
            not self.opponents.offers(thinker.kind)
            and time.time() < match.turn_started_at + _WAIT_FOR_OTHER_SERVER_SECONDS
        ):
            return
        game, spec = self.library.game(pin.id, pin.revision), self.library.pinned(pin.id, pin.revision).spec
        if not self.opponents.is_ready(thinker.kind, spec, len(match.seats)):
            return
        try:
            info_state = self.info_states.of(match, game, seat)
            if info_state.view.legal_actions != match.position.legal_actions[seat]:
                raise GameError("step", "ambient", "gave another result when the match was replayed")
            if thinker.model and self.opponents.offers(thinker.kind) and (spent := self._spend_model_move(match)):
                if match.study:
                    return  # It stays due. A random move would spoil a match that counts.
                decision = fall_back(info_state, registry.chooser_for(match.seed, info_state), spent, retries=0)
            else:
                decision = self.opponents.decide(
                    thinker.kind, spec, game.meta, len(match.seats), info_state, match.seed
                )
        except GameError as error:
            self.match_service.fail(match_id, error)
            return

        def apply(referee: Referee) -> None:
            if referee.match.seats[seat].revision == thinker.revision:  # Otherwise the match has ended or moved on.
                referee.act_for_bot(seat, decision)

        self.match_service.change(match_id, apply)

    def _spend_model_move(self, match: Match) -> str | None:
        """Why the model may not be asked, if it may not."""
        with_person = any((seat.kind, seat.table_id) == ("human", match.host_table) for seat in match.seats)
        spent = self.admission.model_move(Payer(match.host_table, with_person, match.study))
        return spent and f"the limit of {spent} was reached."
