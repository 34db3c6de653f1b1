"""The copy test: a secret that `step` writes into a visible field, and also keeps, has not been revealed by a move."""

import random
from collections.abc import Iterator
from itertools import cycle, islice

from arena_server.checks.declared.flows import Flows
from arena_server.checks.declared.kept_secret_copies import KeptSecretTest
from arena_server.checks.declared.new_secret_copies import NewSecretTest
from arena_server.checks.declared.step_variants import Step
from arena_server.checks.playouts import Playout
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Task

_LARGEST_STATE_CHARS = 20_000
_FEWEST_STEPS = 24
_MOST_STEPS = 600
_VISITS_PER_STEP = 3
# Only a game with a suspect spends this.
_TRIAL_WORK = 8000


def look_for_copies(runner: Runner, flows: Flows, playouts: list[Playout], rng: random.Random, budget: float) -> None:
    points = [
        point for point in flows.fields.points if point.has_next and len(point.position.state) <= _LARGEST_STATE_CHARS
    ]
    if not points:
        return
    new_secrets, kept_secrets = NewSecretTest(flows, playouts, rng), KeptSecretTest(flows, rng)

    def survey() -> Iterator[Task[None]]:
        for point in islice(cycle(points), min(_MOST_STEPS, _VISITS_PER_STEP * len(points))):
            step = Step(flows, point, rng)
            yield new_secrets.survey(step)
            yield kept_secrets.survey(step)

    runner.run(survey(), budget, at_least=2 * _FEWEST_STEPS)
    runner.run(new_secrets.trials(), _TRIAL_WORK)
    for leak in new_secrets.leaks():
        flows.add_leak(leak)
