"""V5: runs the two leak tests and puts what they found into words."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from arena_server.checks.declared.copies import look_for_copies
from arena_server.checks.declared.declared_paths import Unmatched
from arena_server.checks.declared.flows import Flows, Leak, SecretCopy
from arena_server.checks.declared.perturb import Perturbation
from arena_server.checks.declared.twins import CONTENTS, LAST, TwinTest
from arena_server.checks.findings import Finding
from arena_server.checks.formatting import counted, listing, quote
from arena_server.checks.leak_views import CHANNELS, parsed_view, view_fields
from arena_server.checks.paths import Path, differing_paths, dotted
from arena_server.checks.playouts import Playout
from arena_server.checks.runner import Runner

_RULE_CHARS = 200
_NO_RULE = "No visibility rule covers that field, so nobody may see it"
USE_REVEALED = 'set meta.visibility to "revealed" and mark what each seat learns with reveal(value, seats)'


def look_for_leaks(
    runner: Runner, flows: Flows, playouts: list[Playout], rng: random.Random, budget: float
) -> list[Leak]:
    """Fills `flows`. Returns the secrets that the twin test suspects, proven or not."""
    perturbation = Perturbation(flows, rng)
    if not flows.secrets:
        perturbation.measure_rows(runner, 0.1 * budget)
        return []
    perturbation.measure_rows(runner, 0.15 * budget)
    perturbation.perturb_all_secrets(runner, 0.45 * budget)
    if flows.leaks:
        return []  # A view that reads a secret also "tells" all that follows from it, which would only mislead.
    twin_test = TwinTest(flows, playouts, rng)
    twin_test.run(runner, 0.4 * budget)
    if not flows.leaks:
        look_for_copies(runner, flows, playouts, rng, 0.08 * budget)
    return [*twin_test.suspects(), *(leak for leak in flows.leaks if leak.arriving)]


def verdict(samples: Sequence[Flows], unmatched: Sequence[Unmatched]) -> Finding:
    finding = _measured(samples)
    if mistakes := [path.words for path in unmatched if path.mistaken]:
        text = f"{finding.text}. No sampled state has {listing(mistakes, 3)}, which is probably a typo"
        if finding.status != "pass":
            return replace(finding, text=text)
        return Finding(
            "V5", "warn", text, "Correct the path or remove it; the items of a list need a `*` of their own."
        )
    if unmatched and finding.status in ("pass", "fail"):
        unreached = listing([path.words for path in unmatched], 3)
        return replace(finding, text=f"{finding.text}. No sampled state has {unreached}")
    return finding


def _measured(samples: Sequence[Flows]) -> Finding:
    for flows in samples:
        if flows.leaks:
            return _leak_finding(flows)
    if not all(flows.decided for flows in samples):
        text = (
            "Too few of its tries ran to say whether a secret leaks: the game loops or hits a limit on changed states"
        )
        return Finding("V5", "skip", text, "Give every loop in the functions a bound.")
    for flows in samples:
        if flows.copies:
            return _copy_finding(flows.copies[0], flows)
    if samples[0].visibility.is_open:
        return Finding(
            "V5", "pass", "The game is declared open, so it has no secrets, and completed moves are shown to all"
        )
    if not any(flows.secrets for flows in samples):
        return Finding("V5", "pass", "No hidden field varied in play, so there was no secret to leak")
    tries = counted(sum(flows.perturbations for flows in samples), "perturbation")
    twins = counted(sum(flows.twins for flows in samples), "twin playout")
    if refused := list(dict.fromkeys(f"`{dotted(row)}`" for flows in samples for row in flows.unperturbed)):
        text = (
            f"The game threw or looped whenever {listing(refused)} was changed, so only {twins} tested that; "
            "they found no leak"
        )
        return Finding("V5", "warn", text, "Let observe and legal_actions read only the fields that the seat may see.")
    reveals = dict.fromkeys(
        f"`{dotted(row)}`" for flows in samples for (row, _), cell in flows.cells.items() if cell.reveals
    )
    judged = (
        f". Play can reveal {listing(list(reveals))}: see in the matrix that this is meant, or {USE_REVEALED}"
        if reveals
        else ""
    )
    return Finding("V5", "pass", f"No leak in {tries} and {twins}, which is a sample and not a proof{judged}")


def _copy_finding(copy: SecretCopy, flows: Flows) -> Finding:
    field = flows.name(copy.path)
    secret = f"what it puts into {field}" if copy.arriving else f"all of {field}"
    text = (
        f"copies or encodes {secret} into {_carriers(copy.carriers, flows)} at turn {copy.point.turn}, so "
        f"seat {copy.seat} can tell a secret that is still in play"
    )
    repair = (
        "If that is a slip, keep it out of visible fields. If it is a rule of the game, have step move the secret to "
        f"a visible field instead of copying it, or {USE_REVEALED}."
    )
    return Finding("V5", "warn", text, repair, "step", point=copy.point, clue=_clue(copy.carriers))


def _leak_finding(flows: Flows) -> Finding:
    leak, *others = flows.leaks
    first, second = map(parsed_view, leak.views)
    # An observation often repeats the legal actions, and then they are the source.
    differs_at = sorted(
        differing_paths(first, second), key=lambda path: leak.kind == "read" and path[0] != "legal_actions"
    )
    function, channel = CHANNELS[str(differs_at[0][0])] if differs_at else CHANNELS["observation"]
    inside = differs_at[0][1:] if differs_at and function == "observe" else ()
    place = f"{channel} at `{dotted(inside)}`" if inside else channel
    clue = str(inside[0]) if inside else str(leak.path[0]) if leak.path else None
    if leak.kind == "read":
        text, repair = _read(leak, flows, function, place)
    else:
        function = "step" if leak.point.turn else "init"
        clue = _clue(leak.carriers)
        text, repair = _told(leak, flows, place)
    more = dict.fromkeys(flows.name(rule_path(other.path)) for other in others if other.kind == leak.kind)
    more.pop(flows.name(rule_path(leak.path)), None)
    views = view_fields(leak.seat, leak.path, leak.values, first, second, differs_at)
    text += f". Also leaking: {listing(list(more))}" if more else ""
    return Finding("V5", "fail", text, repair, function, point=leak.point, views=views, clue=clue)


def _read(leak: Leak, flows: Flows, function: str, place: str) -> tuple[str, str]:
    name = dotted(leak.path)
    before, after = map(quote, leak.values)
    text = (
        f"leaks `{name}` to seat {leak.seat}: with {after} there in place of {before}, "
        f"{place} changes at turn {leak.point.turn}"
    )
    if flows.visibility.access(leak.path).rule is None:
        return f"{text}. {_NO_RULE}", _declare(leak.path)
    repairs = {
        "its reward": (
            "Hold such rewards back until the game ends, or have step record what they reveal in a visible field."
        ),
        "to_move": "Let whose turn it is depend only on public fields, or set meta.hidden_turns.",
    }
    general = (
        f"Let {function} use only what that seat may see; to reveal a secret, have step move it to a visible field. "
        "Something that follows from what the seat already knows, such as the cards that it has not seen, must be "
        f"worked out from visible fields. If no path can say what the seat may know, {USE_REVEALED}."
    )
    return text, repairs.get(place, general)


def _told(leak: Leak, flows: Flows, place: str) -> tuple[str, str]:
    secret = f"what enters {flows.name(leak.path)} in mid-game" if leak.arriving else _secret_name(leak.path)
    text = f"lets seat {leak.seat} always tell {secret}: in {leak.tries} replays that changed it, {place} changed too"
    if flows.visibility.access(rule_path(leak.path)).rule is None:
        return f"{text}. {_NO_RULE}", _declare(leak.path)
    if leak.by_elimination:
        return (
            f"{text}, because it is all that is left",
            f"If that is meant, {USE_REVEALED}; if not, keep more of the deal or of the moves unseen.",
        )
    carriers = _carriers(leak.carriers, flows)
    repair = (
        "Keep it, and all that is worked out from it, out of visible fields and rewards; if the seat is meant to know "
        f"it, take it out of the hidden field as it is dealt, or {USE_REVEALED}."
    )
    return (f"{text}, by way of {carriers}" if carriers else text), repair


def _carriers(paths: Sequence[Path], flows: Flows) -> str:
    return listing(list(dict.fromkeys(map(flows.name, paths))), 3)


def _clue(carriers: Sequence[Path]) -> str | None:
    return str(carriers[0][0]) if carriers and carriers[0] else None


def _declare(path: Path) -> str:
    named = tuple(takewhile(lambda key: isinstance(key, str) and key != CONTENTS, path))
    rule = quote(dotted(named or ("*",)))
    return f'If it is public, add {rule}: "everyone" to meta.visibility; if it is a secret, keep it out of the view.'


def rule_path(path: Path) -> Path:
    """The path that a rule needs, to cover one of the twin test's fields."""
    return path[: path.index(LAST)] if LAST in path else path[:-1] if path[-1:] == (CONTENTS,) else path


def _secret_name(path: Path) -> str:
    return f"what is in `{dotted(path[:-1])}`" if path[-1:] == (CONTENTS,) else f"`{dotted(path)}`"
