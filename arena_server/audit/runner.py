"""Runs each route on a fresh target, and waits for it to settle."""

import time
from collections.abc import Callable

from arena_server.audit.agent import RouteError
from arena_server.audit.browser import Chromium
from arena_server.audit.commitments import Approval, Commitments
from arena_server.audit.events import ROUTES, EffectSeen, Log, ReleaseRead, RouteName, Run, Settlement, Stopped
from arena_server.audit.route_browser import RouteBrowser
from arena_server.audit.sdk import Adapter, Record, Target
from arena_server.errors import ArenaError

Progress = Callable[[str, float], None]

_POLL_SECONDS = 0.05
_REASON_CHARS = 300
# An adapter may raise anything, or call sys.exit(0), and none of it may become a verdict.
_ADAPTER_ERRORS = (Exception, SystemExit)


def run_audit(
    adapter: Adapter,
    commitments: Commitments,
    approval: Approval,
    chromium: Chromium,
    progress: Progress = lambda _stage, _fraction: None,
) -> Run:
    """No target exists before this, so no tool is registered before its approval."""
    if approval.commitments != commitments.digest():
        raise ArenaError("arguments_changed", "The approval is for other commitments. Prepare the audit again.")
    log = Log(commitments, approval, chromium.describe())
    for number, route in enumerate(ROUTES):
        progress(f"Running the route by {route}", (number + 0.3) / len(ROUTES))
        log.begin(route)
        try:
            log.add(ReleaseRead, release=(release := adapter.release()))
            if release == commitments.release:
                with adapter.launch(commitments.seed) as target:
                    _run_route(target, route, commitments, chromium, log)
                log.add(ReleaseRead, release=adapter.release())
        except _ADAPTER_ERRORS as error:
            log.add(Stopped, reason=_reason(error))
    return log.run()


def _run_route(target: Target, route: RouteName, commitments: Commitments, chromium: Chromium, log: Log) -> None:
    log.start_clock()
    browser = RouteBrowser(chromium, log, commitments, target.trace_of)
    arguments = commitments.as_json()["arguments"]  # A copy, which the adapter cannot change for the other route.
    try:
        if route == "clicks":
            target.by_clicks(browser.as_person, arguments)
        else:
            target.by_tools(browser.as_agent, arguments)
        browser.log_hints()
        record = _settle(target, browser, commitments)
    except _ADAPTER_ERRORS as error:
        log.add(Stopped, reason=_reason(error))
        record = target.record()
    finally:
        browser.close()
    for one in record.effects:
        trace = None if one.trace is None else str(one.trace)
        log.add(EffectSeen, one.at, kind=one.kind, details=dict(one.details), writes=one.writes, trace=trace)
    log.add(Settlement, terminal=record.terminal, pending=record.pending)


def _settle(target: Target, browser: RouteBrowser, commitments: Commitments) -> Record:
    """First as the page was left, and then again once its timers have fired and it has gone."""

    def wait() -> Record:
        deadline = time.monotonic() + commitments.settle_seconds
        while not _is_settled(record := target.record()) and time.monotonic() < deadline:
            browser.pause(_POLL_SECONDS)
        return record

    if not _is_settled(record := wait()):
        return record
    browser.run_ahead(commitments.page_seconds)
    browser.close()
    return wait()


def _is_settled(record: Record) -> bool:
    return record.terminal and record.pending == 0


def _reason(error: BaseException) -> str:
    lines = [line.strip(" -") for line in str(error).splitlines() if line.strip() not in ("", "Call log:")]
    text = " ".join(lines[:2])
    return (text if isinstance(error, RouteError | ArenaError) else f"{type(error).__name__}: {text}")[:_REASON_CHARS]
