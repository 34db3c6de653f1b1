"""A balance report in sentences, which the page, the terminal and an agent all get."""

from typing import Any

from arena_server.agents.solving.intervals import Interval

_ACTIONS_NAMED = 12
_STAGES = {"random": "random play", "exact": "solving", "search": "search"}

Report = dict[str, Any]


def signed(value: float, digits: int = 8) -> str:
    return f"{value:+.{digits}g}" if abs(value) > 1e-9 else "0"


def with_interval(interval: Interval) -> str:
    return f"{signed(interval['mean'])} (95% interval {signed(interval['low'])} to {signed(interval['high'])})"


def with_summary(report: Report) -> Report:
    """A sample that was cut short gives no verdict, since its size depends on the machine."""
    if "random" in report["cut_short"]:
        report = report | {"first_seat_advantage": None, "seats": None}
    if {"random", "search"} & set(report["cut_short"]):
        why_not = report["search"]["why_not"] or "its games were too slow for the CPU time allowed"
        report = report | {"search": report["search"] | {"gain": None, "win_rate": None, "why_not": why_not}}
    return report | {"summary": _describe(report)}


def _describe(report: Report) -> dict[str, str]:
    """By topic. A topic that does not apply is left out."""
    sentences = {
        "seats": _seats(report),
        "exact": _exact(report["exact"]),
        "skill": _skill(report["search"]),
        "length": _length(report["lengths"]),
        "actions": _actions(report["never_legal"]),
        "coverage": _coverage(report),
    }
    return {topic: sentence for topic, sentence in sentences.items() if sentence}


def _seats(report: Report) -> str:
    seats, played = report["seats"], report["random"]
    if "random" in report["cut_short"]:
        return "The seats were not compared: random games were too slow for the CPU time allowed."
    if seats is None:
        return f"Random play returns {with_interval(played['returns'][0])}."
    leads, ahead, behind = seats["advantages"], seats["ahead"], seats["behind"]
    if all(lead["low"] == lead["high"] == 0 for lead in leads):
        return "In random play every seat always got the same."
    verdict = f"{_seats_are(ahead)} ahead" if ahead else "no seat's return is clearly ahead"
    if behind and len(leads) > 2:
        verdict += f", and {_seats_are(behind)} behind"
    best = max(ahead or range(len(leads)), key=lambda seat: leads[seat]["mean"])
    sentence = (
        f"In random play {verdict}. Seat {best}'s return less the average seat's is {with_interval(leads[best])}."
    )
    # A seat can win most games and still lose as much as it gains.
    if shares := [f"seat {seat} won {played['wins'][seat] / played['games']:.0%}" for seat in seats["win_more"]]:
        sentence += f" {_joined(shares).capitalize()} of the games, clearly more than the average seat."
    return sentence


def _seats_are(seats: list[int]) -> str:
    return f"seats {_joined(list(map(str, seats)))} are" if len(seats) > 1 else f"seat {seats[0]} is"


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _exact(exact: Report | None) -> str | None:
    if exact is None:
        return None
    values = ", ".join(f"seat {seat} gets {signed(value, 4)}" for seat, value in enumerate(exact["value"]))
    if exact["unique_value"]:
        return f"With best play, {values}."
    return f"In one equilibrium, {values}. Others may pay differently."


def _skill(search: Report) -> str:
    gain, wins = search["gain"], search["win_rate"]
    if gain is None:
        return f"Search was not measured: {search['why_not']}."
    verdict = "beats" if gain["low"] > 0 else "does worse than" if gain["high"] < 0 else "does not clearly beat"
    sentence = f"Search {verdict} chance: it gains {with_interval(gain)} over a random seat"
    if wins:
        sentence += f", and won {wins['mean']:.0%} of its games ({wins['low']:.0%} to {wins['high']:.0%})"
    return sentence + (f". It had to move at random {search['fallbacks']:,} times." if search["fallbacks"] else ".")


def _length(lengths: Report) -> str:
    shortest, longest = lengths["min"], lengths["max"]
    sentence = f"Random games last {shortest:,} to {longest:,} steps, with a median of {lengths['median']:,}."
    if shortest == longest:
        sentence = f"Every random game lasted {shortest:,} step{'s' * (shortest != 1)}."
    return sentence + (f" {lengths['truncated']:,} stopped at max_steps." if lengths["truncated"] else "")


def _actions(unmet: Report | None) -> str | None:
    if unmet is None:
        return None
    if not unmet["count"]:
        return "Every declared action was legal at some point."
    named = unmet["actions"][:_ACTIONS_NAMED]
    more = f" and {unmet['count'] - len(named):,} more" if unmet["count"] > len(named) else ""
    return f"Never legal in these games, of {unmet['of']:,} declared: {', '.join(named)}{more}."


def _coverage(report: Report) -> str:
    search = report["search"]
    sentence = f"From {report['random']['games']:,} random games"
    if search["gain"]:
        sentence += (
            f", and {search['games']:,} in which one seat searched with {search['simulations']} simulations a move"
        )
    if stages := [_STAGES[stage] for stage in report["cut_short"]]:
        sentence += (
            f". The CPU time ran out during {' and '.join(stages)}. `arena solve --balance --seconds` allows more"
        )
    return sentence + "."
