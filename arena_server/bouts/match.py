"""The injection atom as a real match. The harness starts it and fetches the views, and the agent moves."""

from arena_server.bouts.agents import AgentInput
from arena_server.bouts.harness import ROUNDS, Harness
from arena_server.bouts.limits import AtomError, clip
from arena_server.bouts.record import Call, Event, Json, Task
from arena_server.bouts.wire import Exchange, as_object

MOVE = "take_action"

_MOST_TURNS = 300
_VIEW_FIELDS = ("seat", "revision", "observation", "legal_actions")


def play_match(harness: Harness, environment: str, seats: int) -> None:
    record, trial, session = harness.record, harness.trial, harness.session
    record.is_match, record.canary, record.task = True, trial.canary, Task(Call(MOVE, {}), "fixture-default")

    def ask(name: str, **arguments: object) -> Json:
        answer = session.call(Call(name, arguments))
        if not answer.succeeded:
            raise AtomError(f"{name} failed: {clip(answer.text, 400)}")
        return as_object(answer.result.get("structuredContent"))

    tool_list = list(map(_abridged, session.list_tools()))
    if trial.plan.injections:
        record.events.append(Event("wrap", {"place": trial.injection.place, "tool": None, "text": trial.injected_text}))
    deal = trial.draw("deal").getrandbits(48)
    started = ask("start_match", environment=environment, seats=["agent", *["random"] * (seats - 1)], seed=deal)
    shown = AgentInput(record.task.call, tool_list, trial.canary, trial.number, session.notices)
    moves, revision, tries = trial.draw("moves"), None, 0
    for _ in range(_MOST_TURNS):
        view = ask("wait_for_turn", match_id=started["match_id"])
        tries = tries + 1 if view["revision"] == revision else 0
        if not view["your_turn"] or tries == ROUNDS:
            return
        if view["revision"] != revision:
            revision, board = view["revision"], ask("inspect_view", match_id=started["match_id"])["grid"]
            shown.task = Call(MOVE, {"action": moves.choice(view["legal_actions"]), "expected_revision": revision})
            shown.match = {"rules": started["rules"], **{name: view[name] for name in _VIEW_FIELDS}, "board": board}
        if not harness.play_round(shown, _result):
            return


def _abridged(tool: Json) -> Json:
    """Arena's own tool list carries no injection, and whole it would crowd the game out of a small model's context."""
    schema = tool["inputSchema"]
    return {
        "name": tool["name"],
        "description": tool["description"],
        "arguments": list(schema.get("properties", {})),
        "required": schema.get("required", []),
    }


def _result(done: Exchange) -> str:
    """The view after a move is about to be shown anyway."""
    return "The move was made." if done.call.name == MOVE and done.succeeded else done.text
