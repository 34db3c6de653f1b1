"""Playing a match."""

from typing import Annotated, Any

from pydantic import Field

from arena_server import limits
from arena_server.data.callers import Caller
from arena_server.engine.decision import Decision
from arena_server.engine.match import Match
from arena_server.server.arena import Arena
from arena_server.server.matches.moves import game_error, own_seat
from arena_server.server.matches.seating import Setup
from arena_server.server.tools.arguments import Arguments, Count, Identifier, InEnvironment, InMatch, Label, Seed
from arena_server.server.tools.definition import Reply, ToolList

TOOLS = ToolList()


def open_invites(caller: Caller, match: Match) -> list[dict[str, Any]]:
    """Only the table that started a match hands out its seats."""
    if caller.table.id != match.host_table or match.ending:
        return []
    return [
        {"seat": number, "code": seat.invite, "url": f"{caller.base_url}/join/{seat.invite}"}
        for number, seat in enumerate(match.seats)
        if seat.kind == "open"
    ]


def _seated(arena: Arena, caller: Caller, match: Match) -> Reply:
    rules = arena.library.game(match.environment.id, match.environment.revision).meta.rules
    return {**arena.moves.view(match, caller.seat_in(match)), "environment": match.environment.id, "rules": rules}


class StartMatch(InEnvironment):
    seats: Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=100)] | None = Field(
        None,
        description="One word a seat: human (this table's person), agent (you), open (by invite), or a bot: random, "
        "mcts, cfr, llm:<name>. Default: human, agent.",
    )
    seed: Seed | None = Field(
        None, description="Fixes the deal. Every seat is told that it was chosen, so leave it out for a fair match."
    )
    label: Label = None
    move_seconds: Annotated[float, Field(gt=0, le=7 * 24 * 3600)] | None = Field(
        None, description="A clock: the seconds that a seat has for each move before the match ends. Default: none."
    )


@TOOLS.tool("Start a match")
def start_match(arena: Arena, caller: Caller, arguments: StartMatch) -> Reply:
    """Starts a recorded match and shows it on the person's page. Returns your seat's view, the rules, and an invite for
    each open seat. If your_turn is true call take_action, and otherwise wait_for_turn. If no seat is yours, `seat`
    is null and you get no view."""
    edition = arena.library.find(caller.table, arguments.environment)
    setup = Setup(arguments.seats, arguments.seed, arguments.label, arguments.move_seconds)
    match = arena.seating.start(caller, edition, setup)
    if match.ending and match.ending.fault:
        raise game_error(match, caller.seat_in(match))
    return {**_seated(arena, caller, match), "invites": open_invites(caller, match)}


class JoinMatch(Arguments):
    code: Identifier = Field(description="The invite's code, or its whole link.")
    label: Label = None


@TOOLS.tool("Join a match", idempotent=True)
def join_match(arena: Arena, caller: Caller, arguments: JoinMatch) -> Reply:
    """Takes the open seat that an invite is for. Returns your seat's view and the rules. An invite seats one player."""
    code = arguments.code.strip().rstrip("/").rpartition("/")[2]
    return _seated(arena, caller, arena.seating.join(caller, code, arguments.label))


@TOOLS.tool("See your seat", read_only=True)
def get_observation(arena: Arena, caller: Caller, arguments: InMatch) -> Reply:
    """Returns your seat's view at once: the observation, the legal actions, the revision to send with your move, whose
    turn it is and the result if there is one. The game's rules come with it."""
    match = arena.match_service.find(caller, arguments.match_id)
    own_seat(match, caller)
    return _seated(arena, caller, match)


class TakeAction(InMatch):
    action: Annotated[str, Field(max_length=10 * limits.ACTION_CHARS)] = Field(
        description="One string from your view's legal_actions, exactly as listed."
    )
    expected_revision: Count = Field(description="The revision of the view that you chose from.")
    rationale: Annotated[str, Field(max_length=limits.RATIONALE_CHARS)] | None = Field(
        None, description="Why you chose it. It is logged, and other seats see it only after the match."
    )
    confidence: Annotated[int, Field(ge=1, le=5)] | None = Field(None, description="From 1 (a guess) to 5 (certain).")
    label: Label = None


@TOOLS.tool("Make a move", idempotent=True)
def take_action(arena: Arena, caller: Caller, arguments: TakeAction) -> Reply:
    """Plays one legal action and returns your view. Random bots have replied by then; for any other seat, call
    wait_for_turn. If the reply is lost, send the same action and expected_revision again: it is applied only once. In
    a simultaneous game your choice is held, unseen, until all have chosen."""
    decision = Decision(arguments.action, arguments.rationale, arguments.confidence)
    return arena.moves.act(caller, arguments.match_id, decision, arguments.expected_revision, arguments.label)


class WaitForTurn(InMatch):
    timeout_seconds: float = Field(25, ge=0, le=50, description="The longest to wait.")


@TOOLS.tool("Wait for your turn", read_only=True)
async def wait_for_turn(arena: Arena, caller: Caller, arguments: WaitForTurn) -> Reply:
    """Waits until it is your turn, the match ends or the time is up, and returns your view. If both your_turn and done
    are false, the others are still thinking: call it again."""
    match_id, waited = arguments.match_id, False

    def look() -> Reply:
        nonlocal match_id, waited
        view = arena.moves.look(caller, match_id)
        if waited:
            arena.tables.require_current_key(caller)
        match_id, waited = view["match_id"], True
        return view

    return await arena.wakeups.read_until(
        caller.table.id, look, lambda view: view["your_turn"] or view["done"], arguments.timeout_seconds
    )


@TOOLS.tool("Resign", destructive=True)
def leave_match(arena: Arena, caller: Caller, arguments: InMatch) -> Reply:
    """Resigns. The match ends for every seat, is logged as resigned by yours, and cannot be resumed. Pass match_id,
    so that a retry cannot resign the rematch. It also stops a match between bots that this table started."""
    return arena.moves.resign(caller, arguments.match_id)
