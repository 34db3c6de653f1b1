"""How much one table or one address may use. The operator sets these, and docs/limits.md lists them for users."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from arena_server.errors import ArenaError


def _quota(shared: int, counts: str) -> Any:
    return field(default=None, metadata={"shared": shared, "counts": counts})


@dataclass(frozen=True)
class Quotas:
    """None is no limit, which suits a server whose only user is its operator."""

    # An address may be a whole class behind one router.
    address_tables_per_hour: int | None = _quota(1_000, "new tables an hour from one address")
    address_requests_per_minute: int | None = _quota(30_000, "requests a minute from one address")
    address_guesses_per_minute: int | None = _quota(600, "unknown keys and links a minute from one address")
    calls_per_minute: int | None = _quota(3_000, "calls a minute from one table")
    open_calls: int | None = _quota(200, "calls and waits at once from one table")
    sockets: int | None = _quota(20, "open pages of one table")
    drafts: int | None = _quota(100, "games written by one table")
    revisions: int | None = _quota(2_000, "revisions written by one table")
    policy_versions: int | None = _quota(200, "versions of policies submitted by one table")
    live_matches: int | None = _quota(100, "live matches at one table")
    server_live_matches: int | None = _quota(20_000, "live matches on this server")
    model_moves_per_day: int | None = _quota(2_000, "moves of language models a day for one table")
    server_model_moves_per_day: int | None = _quota(20_000, "moves of language models a day on this server")

    @classmethod
    def parse(cls, pairs: list[str], *, shared: bool) -> "Quotas":
        """The defaults, changed by each NAME=VALUE."""
        changes: dict[str, int | None] = {}
        for pair in pairs:
            name, _, value = pair.partition("=")
            name, value = name.strip().replace("-", "_"), value.strip().lower()
            if name not in _ABOUT:
                raise ArenaError("invalid_arguments", f"There is no limit {name!r}. Use one of: {', '.join(_ABOUT)}.")
            if value != "none" and not (value.isascii() and value.isdigit() and len(value) < 16 and int(value)):
                raise ArenaError("invalid_arguments", f"Give {name} a whole number above 0, or none: {name}=100.")
            changes[name] = None if value == "none" else int(value)
        return replace(SHARED if shared else cls(), **changes)

    def stated(self, name: str) -> str:
        return f"{getattr(self, name):,} {_ABOUT[name]['counts']} ({name})"

    def refusal(self, name: str, advice: str = "", *, wait: float | None = None) -> ArenaError:
        """`wait` is given where waiting that long is enough."""
        details = {} if wait is None else {"retry_after": math.ceil(wait)}
        again = "" if wait is None else f"Nothing changed. Try again in {math.ceil(wait):,} s."
        message = " ".join(filter(None, [f"The limit is {self.stated(name)}.", again, advice]))
        return ArenaError("rate_limited", message, limit=name, **details)


_ABOUT = {one.name: one.metadata for one in fields(Quotas)}
SHARED = Quotas(**{name: about["shared"] for name, about in _ABOUT.items()})
