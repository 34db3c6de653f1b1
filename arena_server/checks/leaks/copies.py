"""The copy test: a secret that `step` writes into a visible field, and also keeps, has not been revealed by a move."""

import random
from collections.abc import Iterator
from itertools import cycle, islice

from arena_server.checks.leaks.flows import Flows
from arena_server.checks.leaks.kept_secret_copies import Exposures
from arena_server.checks.leaks.new_secret_copies import Arrivals
from arena_server.checks.leaks.step_variants import Step
from arena_server.checks.playouts import Playout
from arena_server.checks.runner import Runner, Task

_LARGEST_STATE_CHARS = 20_000
_FEWEST_STEPS = 24
_MOST_STEPS = 600
_VISITS_PER_STEP = 3
# Only a game with a suspect spends this.
_TRIAL_WORK = 8000


def look_for_copies(runner: Runner, flows: Flows, playouts: list[Playout], rng: random.Random, budget: float) -> None:
    moments = [
        moment for moment in flows.census.moments if moment.has_next and len(moment.frame.state) <= _LARGEST_STATE_CHARS
    ]
    if not moments:
        return
    arrivals, exposures = Arrivals(flows, playouts, rng), Exposures(flows, rng)

    def survey() -> Iterator[Task[None]]:
        for moment in islice(cycle(moments), min(_MOST_STEPS, _VISITS_PER_STEP * len(moments))):
            step = Step(flows, moment, rng)
            yield arrivals.survey(step)
            yield exposures.survey(step)

    runner.run(survey(), budget, at_least=2 * _FEWEST_STEPS)
    runner.run(arrivals.trials(), _TRIAL_WORK)
    for leak in arrivals.leaks():
        flows.add_leak(leak)
