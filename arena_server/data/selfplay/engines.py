"""Whether a game may play differently on V8 than on QuickJS, which is what servers and `arena verify` run."""

from dataclasses import replace

import orjson

from arena_server.agents.registry import RANDOM
from arena_server.data.selfplay.in_engine import without_ids_and_times
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.engine.sandbox.calls import Engine
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.source.portability import engine_dependent_features

_TRIALS = 20


def engine_warning(plan: Plan) -> str | None:
    if plan.engine == "quickjs":
        return None
    plan.game.check_engine(plan.engine)
    features = ", ".join(engine_dependent_features(plan.game.spec.source))
    same = _trial(plan, "quickjs") == _trial(plan, "v8")
    if same and not features:
        return None
    found = f"{_TRIALS} trial matches agreed, but others may not" if same else "In a trial they did"
    cause = features or "something that the JavaScript standard leaves open, such as a sort with no consistent order"
    return f"The game uses {cause}, in which V8 and QuickJS may differ. {found}. Its rows may not verify."


def _trial(plan: Plan, engine: Engine) -> list[object]:
    trial = replace(plan, lineups=[(RANDOM.name,) * plan.players], seed="trial")
    with Worker(engine) as worker:
        lines = b"".join(MatchRunner(trial, worker).play(range(_TRIALS)).blocks).splitlines()
    return [without_ids_and_times(orjson.loads(line)) | {"engine": None} for line in lines]
