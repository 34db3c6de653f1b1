"""V4: whether random play ends within `max_steps`."""

from collections.abc import Iterator, Sequence

from arena_server.checks.explore import Exploration
from arena_server.checks.findings import Finding
from arena_server.checks.formatting import counted

_REPAIR = "Have step return terminal: true, by a draw rule or a limit on turns if need be, or raise meta.max_steps."


def check_endings(plays: Sequence[Exploration]) -> Iterator[Finding]:
    for play in plays:
        overlong, judged = len(play.overlong), len(play.overlong) + play.ended
        if overlong:
            text = (
                f"did not end {overlong} of {counted(judged, 'random playout')} "
                f"within max_steps ({play.rules.meta.max_steps})"
            )
            yield Finding(
                "V4", "fail" if 2 * overlong > judged else "warn", text, _REPAIR, "step", point=play.overlong[0]
            )
    if all(play.ended for play in plays):
        ended, longest = sum(play.ended for play in plays), max(play.longest for play in plays)
        text = (
            f"{counted(ended, 'random playout')} ended, the longest after {counted(longest, 'step')}, "
            "with one finite reward for each seat"
        )
        yield Finding("V4", "pass", text)
