"""The store: whether it opens, is sound, and has no overdue matches."""

import time
from collections.abc import Iterator

from arena_server.data.store.health import Inspection, inspecting, require_store
from arena_server.data.store.urls import is_postgres, shown
from arena_server.errors import ArenaError
from arena_server.server.operating.doctor.lines import Line

_OVERDUE_SECONDS = 60
_RESTORE = "Stop the server, keep a copy of the damaged store, and serve your latest backup."


def check(url: str) -> Iterator[Line]:
    try:
        require_store(url)
        with inspecting(url) as store:
            yield Line("database", "ok", f"{shown(url)} opens.")
            yield _schema(store)
            if store.age == "newer":
                return
            yield (integrity := _integrity(store, url))
            if store.age == "current" and integrity.status == "ok":
                yield _matches(store)
                yield _gallery(store)
    except ArenaError as error:
        yield _unread(url, error)


def _unread(url: str, error: ArenaError) -> Line:
    if error.code == "not_found":
        advice = "`arena serve` will make one. If you expected one, name it with --data or --database."
        return Line("database", "warn", f"There is no store at {shown(url)}.", advice)
    if is_postgres(url):
        return Line(
            "database", "fail", error.message, "Check that PostgreSQL runs, and the address, user and password."
        )
    return Line("database", "fail", error.message, f"Check its path and its owner. If it is damaged: {_RESTORE}")


def _schema(store: Inspection) -> Line:
    if store.age == "newer":
        advice = "Upgrade arena-server, or serve a backup from before the upgrade."
        return Line("schema", "fail", f"Version {store.version} is from a newer release.", advice)
    if store.age == "older":
        advice = "Take a backup. The next start then upgrades it, and older releases can no longer open it."
        return Line("schema", "warn", f"Version {store.version} is from an older release.", advice)
    return Line("schema", "ok", f"Version {store.version} is this release's.")


def _integrity(store: Inspection, url: str) -> Line:
    if faults := store.faults():
        return Line("integrity", "fail", f"The store is damaged: {'; '.join(faults)}.", _RESTORE)
    counts = "{matches:,} matches, {steps:,} steps, {environments:,} games and {tables:,} tables".format(
        **store.counts()
    )
    checked = "Every match has its steps" if is_postgres(url) else "Its pages are sound, and every match has its steps"
    return Line("integrity", "ok", f"{checked}: {counts}.")


def _matches(store: Inspection) -> Line:
    live, overdue = store.live_matches(), store.overdue_matches(time.time() - _OVERDUE_SECONDS)
    if not overdue:
        return Line("live_matches", "ok", f"{live:,} live, none overdue.")
    found = f"{live:,} live, of which {overdue:,} overdue by a minute or more for a bot's move or a clock."
    return Line("live_matches", "warn", found, "Start the server. If it is running, it is stuck: read its log.")


def _gallery(store: Inspection) -> Line:
    if waiting := store.waiting_games():
        return Line("gallery", "warn", f"Games that wait for review: {waiting:,}.", "`arena gallery` lists them.")
    return Line("gallery", "ok", "No game waits for review.")
