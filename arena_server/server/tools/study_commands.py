"""What a study's page asks for. These are not tools, and no agent's route reaches them."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from arena_server import limits
from arena_server.engine.decision import Decision
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.studies.participation import Visitor, admission
from arena_server.server.studies.recruiting import return_address
from arena_server.server.studies.survey import ANSWER_CHARS, questions_about
from arena_server.server.tools.arguments import Arguments, Count, Identifier, Input, TalkText
from arena_server.server.tools.definition import Reply
from arena_server.server.tools.match_state import board_state


def study_state(arena: Arena, visitor: Visitor) -> Reply:
    """All that the page shows. It is the same in every condition: what they know of those is up to the consent text."""
    study, participant = visitor.study, arena.participation.look_in(visitor)
    meta = arena.library.game(study.environment_id, study.revision).meta
    state = {name: getattr(study, name) for name in ("title", "consent", "matches", "move_seconds")}
    if participant is None:
        status = admission(arena.participation.studies, study)
        return {**state, "stage": "consent" if status == "open" else status}
    progress = arena.participation.progress(study, participant)
    waiting_since = None if progress.is_playing else participant.waiting_since
    match = None
    if progress.latest and not (progress.latest.is_erased or waiting_since or participant.timed_out_at):
        match = _match_state(arena, progress.latest.match_id, participant.table_id)
        if match is None or match["view"]["done"] == progress.is_playing:  # It has gone or ended since it was counted.
            return study_state(arena, visitor)
    has_completed = progress.completed_at is not None
    return {
        **state,
        "stage": "withdrawn" if participant.withdrawn_at else "enrolled",
        "game": {"name": meta.name, "rules": meta.rules},
        "wait_seconds": study.wait_seconds,
        "player_id": participant.player_id,
        "begun": participant.begun,
        "done": progress.done,
        "counted": progress.latest_counts,
        "waiting_until": waiting_since and waiting_since + (study.wait_seconds or 0),
        "match": match,
        "form": progress.form_due and _form(study.survey, progress.form_due),
        "code": participant.code if has_completed else None,
        "return_url": return_address(study, participant) if has_completed else None,
    }


def _match_state(arena: Arena, match_id: str, table_id: str) -> Reply | None:
    try:
        match = arena.match_service.load(match_id)
        return board_state(arena, match, [seat.table_id for seat in match.seats].index(table_id))[1]
    except ArenaError as error:
        if error.code == "not_found":
            return None
        raise


def _form(survey: str | None, about: str) -> Reply:
    questions = [
        {"name": name, "options": one.options, **one.model_dump(include={"text", "labels", "optional"})}
        for name, one in questions_about(survey, about).items()
    ]
    return {"about": about, "questions": questions, "longest_answer": ANSWER_CHARS}


def _agree(arena: Arena, visitor: Visitor, _given: Arguments) -> None:
    if arena.participation.find(visitor) is None:
        arena.admission.new_table()
        arena.participation.agree(visitor)


class Next(Arguments):
    begun: Count


class Move(Arguments):
    match_id: Identifier
    action: Annotated[str, Field(max_length=10 * limits.ACTION_CHARS)]
    input: Input = None
    expected_revision: Count
    think_ms: Count | None = None


def _move(arena: Arena, visitor: Visitor, move: Move) -> None:
    decision = Decision(move.action, input=move.input, think_ms=move.think_ms)
    arena.moves.act(arena.participation.caller(visitor), move.match_id, decision, move.expected_revision)


class Say(Arguments):
    match_id: Identifier
    text: TalkText


def _say(arena: Arena, visitor: Visitor, said: Say) -> None:
    arena.moves.say(arena.participation.caller(visitor), said.match_id, said.text)


class Answer(Arguments):
    about: Identifier
    answers: dict[str, Any]


def _answer(arena: Arena, visitor: Visitor, given: Answer) -> None:
    arena.participation.answer(visitor, given.about, given.answers)


class Command(NamedTuple):
    arguments: type[Arguments]
    run: Callable[[Arena, Visitor, Any], None]


# Each but `say` can be sent again with no harm. There is no way to resign.
COMMANDS = {
    "agree": Command(Arguments, _agree),
    "next": Command(Next, lambda arena, visitor, given: arena.participation.start_next(visitor, given.begun)),
    "move": Command(Move, _move),
    "say": Command(Say, _say),
    "answer": Command(Answer, _answer),
    "withdraw": Command(Arguments, lambda arena, visitor, _: arena.participation.withdraw(visitor)),
}
