"""Starting a match and joining one."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from arena_server import limits
from arena_server.agents.registry import RANDOM, Agent, agent_named
from arena_server.data.callers import Caller, Role, pseudonym
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.library import Library
from arena_server.data.episodes import records
from arena_server.data.store.matches import Arrival
from arena_server.data.store.tables import Table, TableStore
from arena_server.engine import seeds
from arena_server.engine.match import Ending, Match, Pin, Seat
from arena_server.engine.meta import Meta
from arena_server.engine.move_validation import check_seat_count
from arena_server.engine.referee import Referee, new_match
from arena_server.engine.seeds import new_token
from arena_server.engine.state import Game
from arena_server.engine.talk import has_talk
from arena_server.errors import ArenaError
from arena_server.server.limits.admission import Admission, Payer
from arena_server.server.limits.stored_quotas import StoredQuotas
from arena_server.server.matches.opponents import Opponents
from arena_server.server.matches.places import showing
from arena_server.server.matches.service import MatchService
from arena_server.wakeups import GALLERY

# Each seat that a table takes gets a block of revisions to itself, so that none is ever used twice. A counter shared
# with the table's other seats would show their hidden moves as gaps. A turn raises a revision at most twice.
_REVISIONS_PER_SEAT = 10 * limits.MAX_STEPS
_SAMPLE_SECONDS = 1.0
_ALL = 2**31 - 1
_CALLERS = ("human", "agent", "open", "anyone")
_ROLES: dict[str, Role] = {"human": "human", "agent": "agent"}


@dataclass(frozen=True)
class Setup:
    seats: Sequence[str] | None = None
    seed: int | str | None = None
    label: str | None = None
    move_seconds: float | None = None
    agent_label: str | None = None  # For the agent's seat when the person starts the match.
    talk: bool | None = None
    offered_to: Sequence[str | None] = ()  # By seat, the table whose person is told of its invite.
    rematch_of: str | None = None


def _seat_words(requested: Sequence[str] | None, meta: Meta) -> Sequence[str]:
    if requested is None:
        return (["human", "agent"] + [RANDOM.name] * limits.SEATS)[: meta.usual_seat_count]
    if twice := [role for role in _ROLES if requested.count(role) > 1]:
        raise ArenaError("invalid_arguments", f'seats: a table has one {twice[0]}. Use "open" to invite another.')
    return requested


def _deal(caller: Caller, edition: Edition, game: Game, seats: list[Seat], setup: Setup) -> Referee:
    pin = Pin.of(game, edition.id, edition.number, edition.revision.code_hash, validated=edition.validated)
    seed = seeds.new_seed() if setup.seed is None else seeds.chosen_seed(setup.seed)
    talk = has_talk(game.meta, setup.talk)
    referee = new_match(game, pin, seats, seed, seed_chosen=setup.seed is not None, host_table=caller.table.id)
    referee.match.move_seconds, referee.match.talk = setup.move_seconds, talk
    referee.match.rematch_of = setup.rematch_of
    return referee


def sample_match(caller: Caller, edition: Edition, game: Game) -> Match:
    """A match between bots that is never stored. Its rows are in `unsaved_steps`."""
    seats = [RANDOM.seat({}) for _ in range(game.meta.usual_seat_count)]
    referee = _deal(caller, edition, game, seats, Setup(seed=0))
    referee.play_random_bots(_SAMPLE_SECONDS)
    if not referee.match.ending:
        referee.end(Ending("abandoned", time.time()))
    return referee.match


def _arrival(caller: Caller, match: Match) -> Arrival:
    pin = match.environment
    fields = showing(caller, "match", pin.name, environment_id=pin.id, match_id=match.id)
    if caller.role == "agent" or any((seat.table_id, seat.kind) == (caller.table.id, "agent") for seat in match.seats):
        fields["agent_match_id"] = match.id
    return Arrival(caller.table.id, fields)


@dataclass
class Seating:
    match_service: MatchService
    library: Library
    tables: TableStore
    opponents: Opponents
    admission: Admission
    stored_quotas: StoredQuotas

    def start(self, caller: Caller, edition: Edition, setup: Setup) -> Match:
        with self.stored_quotas.another_match(caller.table.id):
            self.stored_quotas.check_server_has_room(caller.table.id)
            self._check_model_quota(caller, setup)
            return self._start(caller, edition, setup)

    def _start(self, caller: Caller, edition: Edition, setup: Setup) -> Match:
        game = self.library.playable(edition)
        agents = self._agents(_seat_words(setup.seats, game.meta), edition, caller.table.id)
        check_seat_count(game.meta, len(agents))
        for agent in dict.fromkeys(agents):
            self.opponents.check(agent, game, edition.spec, len(agents))
        seats = [self._new_seat(caller, agent, setup.label) for agent in agents]
        for seat in seats:
            if seat.kind == "agent":
                seat.label = seat.label or setup.agent_label
        for seat, table_id in zip(seats, setup.offered_to, strict=False):
            seat.audience = table_id
        is_public = edition.revision.is_public or edition.status in ("external", "local")
        if not is_public and any(seat.audience == GALLERY for seat in seats):
            problem = 'seats: "anyone" needs a published game. Use "open", and send its invite to someone.'
            raise ArenaError("invalid_arguments", problem)
        referee = _deal(caller, edition, game, seats, setup)
        match = referee.match
        arrival = _arrival(caller, match)
        arrival.invites = {seat.invite: seat.audience for seat in seats if seat.invite}
        self.match_service.commit(referee, arrival)
        return match

    def start_in_study(
        self, people: Sequence[tuple[Caller, int]], edition: Edition, setup: Setup, study_id: str, condition: str | None
    ) -> None:
        """`people` fill the human seats in order, each with how many matches they have begun.

        If one of them has begun another since, nothing starts. The seats were checked with the study.
        """
        host, callers = people[0][0], (caller for caller, _ in people)
        # A participant has one live match at most, and a server that others have filled must not end the study.
        self._check_model_quota(host, setup, study_id)
        agents, game = self._agents(setup.seats or (), edition, None), self.library.playable(edition)
        for agent in (agent for agent in agents if agent.policy):
            self.opponents.check(agent, game, edition.spec, len(agents))  # Its weights may have changed since.
        seats = [self._new_seat(next(callers) if agent.name == "human" else host, agent, None) for agent in agents]
        referee = _deal(host, edition, game, seats, setup)
        referee.match.study, referee.match.condition = study_id, condition
        first, *others = (replace(_arrival(caller, referee.match), begun_in_study=begun) for caller, begun in people)
        self.match_service.commit(referee, replace(first, partners=others))

    def join(self, caller: Caller, code: str, label: str | None) -> Match:
        counted = self.stored_quotas.usage.attends(caller.table.id, code)  # A retry, or a match of the table's own.
        with nullcontext() if counted else self.stored_quotas.another_match(caller.table.id):
            return self._join(caller, code, label)

    def _join(self, caller: Caller, code: str, label: str | None) -> Match:
        match_id = self.match_service.store.invited_to(code)
        if match_id is None:
            raise ArenaError("not_found", "There is no invite with that code. Ask the host to send it again.")

        def take_seat(referee: Referee) -> Arrival:
            match = referee.match
            number = next(n for n, seat in enumerate(match.seats) if seat.invite == code)
            first_visit = caller.table.id not in match.tables
            if caller.seat_in(match) != number:  # Otherwise this is a retry.
                _check_joinable(match, number, caller)
                seat = self._new_seat(caller, agent_named(caller.role), label)
                seat.invite, seat.total_reward = code, match.seats[number].total_reward
                seat.since_last_turn, seat.audience = match.seats[number].since_last_turn, match.seats[number].audience
                match.seats[number] = seat
            arrival = _arrival(caller, match)
            arrival.first_visit = first_visit
            return arrival

        return self.match_service.change(match_id, take_seat)

    def check_may_take_table(self, table: Table, person_id: str) -> None:
        """Becoming a table's person must not give someone a second seat in a match."""
        for record in self.match_service.store.latest(table.id, _ALL, live=True):
            seats = [seat for seat in records.from_record(record).seats if seat.kind == "human"]
            here = any(seat.table_id == table.id for seat in seats)
            if here and any(seat.table_id != table.id and seat.player_id == person_id for seat in seats):
                raise ArenaError(
                    "forbidden", "You already have another seat in a match at this table. Finish it first."
                )

    def _check_model_quota(self, caller: Caller, setup: Setup, study_id: str | None = None) -> None:
        kinds = setup.seats or ()
        if any(agent_named(kind).model for kind in kinds):
            self.admission.check_model_match(Payer(caller.table.id, "human" in kinds, study_id))

    def _agents(self, words: Sequence[str], edition: Edition, table_id: str | None) -> list[Agent]:
        found = {word: agent_named(word) if word in _CALLERS else None for word in words}
        parsed = {
            word: agent or self.opponents.parse(word, edition.id, table_id, _CALLERS) for word, agent in found.items()
        }
        return [parsed[word] for word in words]

    def _new_seat(self, caller: Caller, agent: Agent, label: str | None) -> Seat:
        if (kind := agent.name) in ("open", "anyone"):
            return Seat("open", invite=new_token("i"), audience=GALLERY if kind == "anyone" else None)
        if kind not in _ROLES:
            return agent.seat(self.opponents.models)
        own = kind == caller.role
        return Seat(
            kind,
            table_id=caller.table.id,
            player_id=pseudonym(caller.table, _ROLES[kind]),
            person_id=pseudonym(caller.table, "human"),
            label=label if own else None,
            interface=caller.interface if own else "human_ui" if kind == "human" else None,
            seated_at=time.time(),
            revision=self.tables.count_seat(caller.table.id) * _REVISIONS_PER_SEAT + 1,
        )


def _check_joinable(match: Match, number: int, caller: Caller) -> None:
    if match.seats[number].kind != "open":
        raise ArenaError("forbidden", "Someone has taken this seat. Ask the host to start another match.")
    if match.ending:
        raise ArenaError("match_over", "This match ended before you joined. Ask the host to start another.")
    if caller.seat_in(match) is not None or any(seat.player_id == caller.player_id for seat in match.seats):
        raise ArenaError("forbidden", "You already have a seat in this match. Send the invite to someone else.")
