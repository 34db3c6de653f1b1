"""What an action outside the mask does. It is never swapped for a legal one, whose reward it would then be given."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from numbers import Real
from typing import Any, Literal

from arena_server.adapters.episode import Episode
from arena_server.adapters.errors import IllegalActionError, UsageError
from arena_server.engine.choices import listed

OnIllegal = Literal["raise", "repeat"] | float

# A uniform guess misses this many times for each action once in e ** 50. A policy that does is stuck.
_TRIES_PER_ACTION = 50


class IllegalActions:
    def __init__(self, on_illegal: OnIllegal, actions: int) -> None:
        is_reward = isinstance(on_illegal, Real) and not isinstance(on_illegal, bool) and math.isfinite(on_illegal)
        if not is_reward and on_illegal not in ("raise", "repeat"):
            raise UsageError(f'on_illegal must be "raise", "repeat" or a reward such as -1, not {on_illegal!r:.40}.')
        self._rule = on_illegal
        self._most_tries = _TRIES_PER_ACTION * actions
        self._tries: Counter[int] = Counter()
        self._warned = False

    def judge(self, episode: Episode, choices: dict[int, str]) -> dict[int, float]:
        """Each offender's reward. If there is any, none of the choices is to be played."""
        offences = {seat: (one, episode.legal[seat]) for seat, one in choices.items() if one not in episode.legal[seat]}
        if (penalty := self._penalty(offences, "for seat")) is not None:
            episode.forfeit()
        return dict.fromkeys(offences, penalty or 0.0)

    def judge_rows(self, is_illegal: Any, given: Any, masks: Any, ids: Sequence[str]) -> float | None:
        """For arrays with a row for each match. Gives the reward with which the offending ones end, if they do."""
        rows = is_illegal.nonzero()[0].tolist()
        return self._penalty({row: (ids[given[row]], list(compress(ids, masks[row]))) for row in rows}, "in row")

    def _penalty(self, offences: Mapping[int, tuple[str, Sequence[str]]], where: str) -> float | None:
        """`offences` has the action and the legal ones, by seat or by row."""
        if not offences:
            self._tries.clear()
            return None
        if not isinstance(self._rule, str):
            return float(self._rule)
        self._tries = Counter({number: self._tries[number] + 1 for number in offences})
        number, tries = self._tries.most_common(1)[0]
        action, legal = offences[number]
        problem = f"{listed([action])} is not legal {where} {number}, so nothing was played"
        advice = f"Choose within action_mask: {listed(legal)}."
        if self._rule == "raise":
            raise IllegalActionError(f"{problem}. {advice}")
        if tries > self._most_tries:
            self._tries.clear()
            raise IllegalActionError(f"{problem}, for {tries} steps in a row. {advice}")
        if not self._warned:
            self._warned = True
            later = 'From now on only info["illegal_action"] will say so.'
            warnings.warn(f"{problem} and the turn repeats. {advice} {later}", stacklevel=4)
        return None
