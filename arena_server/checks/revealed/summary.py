"""What a sample says beside a leak: the reveals, the warnings and the code that it never reached."""

from collections.abc import Iterator
from typing import Any

import orjson

from arena_server.checks.findings import Finding
from arena_server.checks.formatting import abbreviate, clip, listing, quote
from arena_server.checks.paths import differing_paths, dotted
from arena_server.checks.playouts import Point
from arena_server.checks.revealed.instrument import Instrumented, Place
from arena_server.checks.revealed.search import playout_of

_AUDIENCES = ("one seat", "some seats", "everyone", "nobody")
_EXAMPLE_BYTES = 120
_MOST_UNREACHED = 12
# How much evidence a warning needs.
_FEWEST_UNSHOWN = 3
_UNSHOWN_SHARE = 0.15
_FEWEST_REPEATS = 5
_FEWEST_REDRAWS = 12
_FEWEST_BOARDS = 2


class Summary:
    def __init__(self, source: str, instrumented: Instrumented, sample: dict[str, Any]) -> None:
        self._lines = source.split("\n")
        self._instrumented = instrumented
        self._sample = sample

    def _place(self, site: str | int) -> Place:
        """A call that the source reaches in an unusual way has only its line."""
        if isinstance(site, str):
            return self._instrumented.sites[int(site)].place
        return Place(site, clip(self._lines[site - 1].strip(), 120) if 0 < site <= len(self._lines) else "reveal")

    def reveals(self) -> list[dict[str, Any]]:
        ran = {record["site"]: record for record in self._sample["reveals"]}
        written = [str(number) for number, site in enumerate(self._instrumented.sites) if site.is_reveal]
        entries = []
        for site in sorted(dict.fromkeys([*written, *ran]), key=lambda site: self._place(site).line):
            line, code = self._place(site)
            audiences = [audience for audience in _AUDIENCES if site in ran and audience in ran[site]["audiences"]]
            example = abbreviate(orjson.loads(ran[site]["example"]), _EXAMPLE_BYTES) if audiences else None
            entries.append(
                {"line": line or None, "code": code, "to": " or ".join(audiences) or None, "example": example}
            )
        return entries

    def unreached(self) -> list[dict[str, Any]]:
        """Reveals first, and then what the views run, since those are where a leak would be."""
        runs = self._sample["runs"]
        found = [(entry["line"], entry["code"], "never ran") for entry in self.reveals() if entry["to"] is None]
        for number, probe in sorted(enumerate(self._instrumented.probes), key=lambda entry: not entry[1].in_view):
            true, false = runs[2 * number : 2 * number + 2]
            if probe.kind == "block" and not true:
                found.append((*probe.place, "never ran"))
            elif probe.kind == "branch" and bool(true) != bool(false):
                found.append((*probe.place, "never false" if true else "never true"))
        return [dict(zip(("line", "code", "outcome"), one, strict=True)) for one in found[:_MOST_UNREACHED]]

    def warnings(self) -> Iterator[Finding]:
        for record in self._sample["reveals"]:
            line, code = self._place(record["site"])
            unshown = record["neverShown"]
            if unshown >= max(_FEWEST_UNSHOWN, _UNSHOWN_SHARE * (unshown + record["shown"])):
                seat, (first, second) = record["unshownExample"]["seat"], record["unshownExample"]["values"]
                text = (
                    f"tells more than the view ever shows: `{code}` told seat {seat} {clip(first, 60)} in one play and "
                    f"{clip(second, 60)} in another, and its views were the same to the end. A leak of that would pass"
                )
                repair = "Reveal only what the rules let the seat know, and only to the seats that may know it."
                yield Finding("V5", "warn", text, repair, "reveal", line)
            if record["repeats"] >= _FEWEST_REPEATS and not record["varies"]:
                text = f"keeps a secret that is the same in every play, so anyone can know it: `{code}`"
                yield Finding("V5", "warn", text, "Draw it with random, or reveal it to everyone.", "reveal", line)
        for record in self._sample["draws"]:
            if record["tries"] >= _FEWEST_REDRAWS and not record["matters"]:
                line, code = self._place(record["site"])
                text = f"gives the same in every play, or its result is not used: `{code}`"
                repair = "Draw from several values, and keep the result: random.shuffle returns a new array."
                yield Finding("V5", "warn", text, repair, "random", line)
        yield from self._missing_from_boards()

    def _missing_from_boards(self) -> Iterator[Finding]:
        cases = [case for case in self._sample["missingFromBoards"] if case["count"] >= _FEWEST_BOARDS]
        if not cases:
            return
        paths = [(differing_paths(*map(orjson.loads, case["observations"])) or [()])[0] for case in cases]
        playout = playout_of(cases[0]["play"])
        when = f"after turn {len(playout.moves)} ({quote(playout.moves[-1])})" if playout.moves else "at the start"
        text = (
            f"does not show {listing([f'`{dotted(path)}`' for path in paths], 4)}, which chance decides: {when}, two "
            f"observations of seat {cases[0]['seat']} that differ there give one board. "
            "So an agent knows more than a person"
        )
        repair = "Show it on the board in that phase too, or leave it out of the observation until the board shows it."
        yield Finding("V7", "warn", text, repair, "render", point=Point(playout, len(playout.moves)))
