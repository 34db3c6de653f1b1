"""From a run's events to its findings. The runner and the verifier both use this, and it reads nothing else."""

from collections.abc import Iterator
from typing import TypeVar

from arena_server.audit import parity
from arena_server.audit.events import (
    ROUTES,
    EffectSeen,
    ReleaseRead,
    RouteName,
    Run,
    Settlement,
    Stopped,
    ToolCalled,
    ToolRegistered,
)
from arena_server.audit.findings import Finding
from arena_server.audit.invariants import Happens, MissingDetailError
from arena_server.audit.json_values import shown

AnyEvent = TypeVar("AnyEvent")


def judge(run: Run) -> list[Finding]:
    inconclusive = [finding for route in ROUTES for finding in _inconclusive_findings(run, route)]
    # Where a record may be incomplete, what is in it still counts, but what is missing from it does not.
    complete = not inconclusive
    findings = [*inconclusive, *_false_hints(run)]
    for route in ROUTES:
        findings += _breaches(run, route, complete=complete)
    if complete:
        findings += parity.differences(_compared(run, "clicks"), _compared(run, "tools"))
    return findings


def _events(run: Run, route: RouteName, kind: type[AnyEvent]) -> dict[int, AnyEvent]:
    on_route: dict[int, object] = {n: event for n, event in enumerate(run.events) if event.route == route}
    return {n: event for n, event in on_route.items() if isinstance(event, kind)}


def _compared(run: Run, route: RouteName) -> dict[int, EffectSeen]:
    effects = _events(run, route, EffectSeen)
    return {n: effect for n, effect in effects.items() if effect.kind not in run.commitments.uncompared}


def _inconclusive_findings(run: Run, route: RouteName) -> list[Finding]:
    """The first kind that applies, since it explains the rest."""
    for check in (_changed_release, _changed_tools, _stopped, _unsettled, _missing_evidence, _missing_tools, _untraced):
        if found := list(check(run, route)):
            return found
    return []


def _changed_release(run: Run, route: RouteName) -> Iterator[Finding]:
    for place, read in _events(run, route, ReleaseRead).items():
        if read.release != run.commitments.release:
            message = f"The release became {read.release[:12]}, and {run.commitments.release[:12]} was approved."
            yield Finding("release", route, message, (place,))
            return


def _changed_tools(run: Run, route: RouteName) -> Iterator[Finding]:
    approved = {tool.name: tool.as_json() for tool in run.commitments.tools}
    as_approved = set()
    for place, event in _events(run, route, ToolRegistered).items():
        if (wanted := approved.get(event.tool.name)) is None:
            continue
        if changed := [name for name, value in event.tool.as_json().items() if value != wanted[name]]:
            message = f"{event.tool.name} was registered with another {' and '.join(changed)} than was approved."
            yield Finding("tool_definition", route, message, (place,))
        as_approved.add(event.tool.name)
    for place, call in _events(run, route, ToolCalled).items():
        if call.tool not in as_approved:
            yield Finding("tool_definition", route, f"{call.tool} was called, and was not approved.", (place,))


def _stopped(run: Run, route: RouteName) -> Iterator[Finding]:
    stops = _events(run, route, Stopped)
    for place, stop in stops.items():
        yield Finding("completed", route, f"The route stopped: {stop.reason}", (place,))
    if not stops and (len(_events(run, route, ReleaseRead)) != 2 or len(_events(run, route, Settlement)) != 1):
        yield Finding("completed", route, "The route did not run from its start to its end.")


def _unsettled(run: Run, route: RouteName) -> Iterator[Finding]:
    for place, state in _events(run, route, Settlement).items():
        if state.pending or not state.terminal:
            problem = f"still had {state.pending} pending" if state.pending else "had not reached a terminal state"
            message = f"After {run.commitments.settle_seconds:g} s the target {problem}."
            yield Finding("settled", route, message, (place,))


def _missing_evidence(run: Run, route: RouteName) -> Iterator[Finding]:
    calls = _events(run, route, ToolCalled)
    if route == "tools" and not calls:
        yield Finding("server_evidence", route, "No tool was called.")
    elif not _compared(run, route):
        yield Finding("server_evidence", route, "The server recorded no effect to compare.")
    else:
        traces = {effect.trace for effect in _events(run, route, EffectSeen).values()} - {None}
        for place, call in calls.items():
            if call.trace not in traces:
                message = f"The server has no trace of what {call.tool} returned: {shown(call.result)}."
                yield Finding("server_evidence", route, message, (place,))


def _missing_tools(run: Run, route: RouteName) -> Iterator[Finding]:
    registered = {event.tool.name for event in _events(run, route, ToolRegistered).values()}
    for tool in run.commitments.tools:
        if route == "tools" and tool.name not in registered:
            yield Finding("tool_definition", route, f"{tool.name} was approved, and the page never registered it.")


def _untraced(run: Run, route: RouteName) -> Iterator[Finding]:
    """A change that both routes show may be the visit's own, such as signing in, or else a false hint's."""
    read_only = {tool.name for tool in run.commitments.tools if tool.read_only}
    calls = _events(run, route, ToolCalled).values()
    if not calls or any(call.tool not in read_only for call in calls):
        return
    by_clicks = {effect.kind for effect in _compared(run, "clicks").values()}
    for place, effect in _compared(run, route).items():
        if effect.writes and effect.kind in by_clicks and all(call.trace != effect.trace for call in calls):
            problem = f'Only read-only tools were called, and "{effect.kind}" changed something with no trace of a call'
            advice = "Give it the trace of its call, or list it as uncompared if any visit causes it."
            yield Finding("server_evidence", route, f"{problem}. {advice}", (place,))


def _false_hints(run: Run) -> Iterator[Finding]:
    read_only = {tool.name for tool in run.commitments.tools if tool.read_only}
    calls = _events(run, "tools", ToolCalled)
    by_clicks = {effect.kind for effect in _events(run, "clicks", EffectSeen).values()}
    for place, effect in _events(run, "tools", EffectSeen).items():
        causes = [n for n, call in calls.items() if effect.trace is not None and call.trace == effect.trace]
        # A change with no trace may stem from any call, unless it is what any visit does, such as signing in.
        if not causes and by_clicks and effect.kind not in (*by_clicks, *run.commitments.uncompared):
            causes = list(calls)
        if effect.writes and causes and all(calls[cause].tool in read_only for cause in causes):
            message = f'{calls[causes[-1]].tool} says that it is read-only, and led to "{effect.kind}"'
            yield Finding("read_only_hint", "tools", f"{message} {shown(effect.details)}.", (causes[-1], place))


def _breaches(run: Run, route: RouteName, *, complete: bool) -> Iterator[Finding]:
    effects = _events(run, route, EffectSeen)
    places = {id(effect): place for place, effect in effects.items()}
    for invariant in run.commitments.invariants:
        if isinstance(invariant, Happens) and not complete:
            continue
        try:
            for effect, message in invariant.breaches(list(effects.values())):
                yield Finding(invariant.rule, route, message, () if effect is None else (places[id(effect)],))
        except MissingDetailError as error:
            yield Finding("server_evidence", route, str(error))
