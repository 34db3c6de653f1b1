"""Which check a game's error fails, and how to repair it."""

from arena_server.checks.findings import Finding
from arena_server.checks.formatting import clip
from arena_server.checks.playouts import Point
from arena_server.engine.sandbox.calls import FaultKind, GameError

_CHECKS: dict[FaultKind, str] = {
    "load": "V0",
    "missing": "V0",
    "meta": "V0",
    "not_json": "V0",
    "ambient": "V2",
    "rewards": "V4",
}
_REPAIRS: dict[FaultKind, str] = {
    "load": "Correct the source so that it runs as one plain script, with no import or require.",
    "missing": "Define init, legal_actions, observe, step and render as top-level functions.",
    "meta": "Correct that part of meta, or leave it out to get its default.",
    "not_json": "Keep only JSON there: an array for a Set, an object for a Map, null for undefined.",
    "ambient": (
        "Draw with random.int, random.choice or random.shuffle, inside init or step, and keep the result in the state."
    ),
    "rewards": "Return rewards as an array with one finite number for each seat, zeros included.",
    "turns": "Until step returns terminal: true, give actions to exactly one seat (a pass, if need be), "
    "or to one or more with meta.simultaneous.",
    "inputs": "Give that schema examples which check_input accepts there, or keep the action out of legal_actions.",
    "size": "Return less: keep what the rules need, and work out the rest when it is used.",
    "stack": "Give the recursion an end, or turn it into a loop.",
    "memory": "Look for a loop that never ends, or build less in one call.",
    "time": "Look for a loop that never ends, or do less in one call.",
    "crash": "Simplify what that call does.",
}
_REPAIRS_BY_FUNCTION = {
    (
        "shape",
        "legal_actions",
    ): "Return an array of distinct, non-empty strings, all of them in meta.actions if it is given.",
    ("shape", "action_inputs"): "Return an object from action ids to schemas, in the subset that the guide lists.",
    ("shape", "check_input"): "Return null to accept the input, or a sentence that says why not.",
    ("threw", "check_input"): "Make check_input handle every value that the action's schema allows.",
    ("shape", "step"): "Return { state, rewards, terminal } on every path, with terminal true or false.",
    ("shape", "render"): "Return { html, css }, with a string in each.",
    ("threw", "step"): "Make step handle that action, or keep it out of legal_actions there.",
    ("threw", "render"): "Make render handle every observation, the first and the last included.",
    ("threw", "init"): "Make init return a state for every seed and seat count.",
}


def check_of(error: GameError) -> str:
    return _CHECKS.get(error.kind, "V6" if error.function == "render" else "V3")


def fault_finding(error: GameError, point: Point | None = None, check: str | None = None) -> Finding:
    repair = _REPAIRS_BY_FUNCTION.get((error.kind, error.function)) or _REPAIRS.get(
        error.kind, "Make it handle that state for every seat; a trace of the seed and actions shows the state."
    )
    # These two kinds end with advice of their own, which the repair would repeat.
    text = clip(error.problem.rsplit(": ", 1)[0] if error.kind in ("ambient", "not_json") else error.problem, 400)
    return Finding(check or check_of(error), "fail", text, repair, error.function, error.line, point)
