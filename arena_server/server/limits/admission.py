"""Holds requests to the quotas that are counted in this process's memory: the rates, and what is open at once."""

import threading
import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import NamedTuple

from arena_server.engine.scheduling.semaphore import Tenant
from arena_server.server.limits.quotas import Quotas

# Where the current request comes from. None for the operator's own work.
ADDRESS: ContextVar[str | None] = ContextVar("address", default=None)

KEYS_KEPT = 50_000
_MINUTE, _HOUR, _DAY = 60, 3600, 24 * 3600


class Payer(NamedTuple):
    """The quota that a model's move counts against. No agent can spend its person's moves, and no visitor a study's."""

    table_id: str
    with_person: bool
    study: str | None = None


class Rate:
    """For each key a bucket that holds `limit` and refills over `seconds`, kept as the time when it is full again."""

    def __init__(self, quotas: Quotas, name: str, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.limit: int | None = getattr(quotas, name)
        self._quotas = quotas
        self._name = name
        self._seconds = seconds
        self._clock = clock
        # Two generations bound the memory. A key that is in neither has been idle longest, and starts afresh.
        self._recent: dict[Hashable, float] = {}
        self._older: dict[Hashable, float] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._recent) + len(self._older)

    def take(self, key: Hashable, count: int = 1, *, keep: bool = True) -> float:
        """0 if it was taken, and otherwise the seconds until it could be. A negative count gives back."""
        if self.limit is None:
            return 0
        with self._lock:
            now = self._clock()
            owed = max(0, (self._recent.get(key) or self._older.get(key, now)) - now)
            after = owed + count * self._seconds / self.limit
            wait = max(0, round(after - self._seconds, 6))
            if len(self._recent) >= KEYS_KEPT:
                self._older, self._recent = self._recent, {}
            self._recent[key] = now + (after if keep and not wait else owed)
        return wait

    def charge(self, key: Hashable, advice: str = "", count: int = 1, *, keep: bool = True) -> None:
        if wait := self.take(key, count, keep=keep):
            raise self._quotas.refusal(self._name, advice, wait=wait)


class Gauge:
    """Counts what each key has open. Use it only on the event loop."""

    def __init__(self, quotas: Quotas, name: str) -> None:
        self._limit: int | None = getattr(quotas, name)
        self._quotas = quotas
        self._name = name
        self._open: dict[Hashable, int] = {}

    def open(self, key: Hashable, advice: str = "", wait: float | None = None) -> None:
        count = self._open.get(key, 0)
        if count == self._limit:
            raise self._quotas.refusal(self._name, advice, wait=wait)
        self._open[key] = count + 1

    def close(self, key: Hashable) -> None:
        if count := self._open.pop(key) - 1:
            self._open[key] = count


class Admission:
    def __init__(self, quotas: Quotas) -> None:
        self._quotas = quotas
        self.requests = Rate(quotas, "address_requests_per_minute", _MINUTE)
        self.guesses = Rate(quotas, "address_guesses_per_minute", _MINUTE)
        self.calls = Rate(quotas, "calls_per_minute", _MINUTE)
        self.open_calls = Gauge(quotas, "open_calls")
        self.sockets = Gauge(quotas, "sockets")
        self._tables = Rate(quotas, "address_tables_per_hour", _HOUR)
        self._table_models = Rate(quotas, "model_moves_per_day", _DAY)
        self._server_models = Rate(quotas, "server_model_moves_per_day", _DAY)

    def open_call(self, tenant: Tenant, tool: str) -> Hashable:
        """Returns the key to close it with.

        A person and their agent are counted apart. So are a resignation and a person's move, which nothing else that
        the table or its address does can crowd out.
        """
        vital = tool == "leave_match" or (tool == "take_action" and tenant.role == "human")
        lane = (tenant, vital and tool)
        self.calls.charge(lane)
        # The table's quota is checked first, so that one runaway agent does not use up its address's.
        if not vital and (address := ADDRESS.get()):
            self.requests.charge((address, tenant.role))
        key = (tenant, tool == "take_action" or vital)  # Waits must not block the moves that would end them.
        self.open_calls.open(key, wait=1)
        return key

    def new_table(self) -> None:
        if address := ADDRESS.get():
            self._tables.charge(address, "A table can be used for any number of matches.")

    def check_model_match(self, payer: Payer) -> None:
        """A twentieth of the day's moves must be left, so that a match seldom runs out on the way."""
        for rate, key in ((self._table_models, payer), (self._server_models, payer.study)):
            rate.charge(
                key, "" if payer.study else "Or seat another kind of bot.", max(1, (rate.limit or 0) // 20), keep=False
            )

    def model_move(self, payer: Payer) -> str | None:
        """Counts it, or states the quota that has run out."""
        if self._table_models.take(payer):
            return self._quotas.stated("model_moves_per_day")
        if self._server_models.take(payer.study):
            self._table_models.take(payer, -1)
            return self._quotas.stated("server_model_moves_per_day")
        return None
