"""Holds new tables, matches and drafts to their quotas. What is stored is counted there, and so across servers."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from arena_server.data.store.usage import Usage
from arena_server.engine.scheduling.semaphore import TENANT
from arena_server.server.limits.quotas import Quotas

_KEPT_FOR_THE_PERSON = "The last tenth is kept for the person's own clicks. "
_KEPT_FOR_NEWCOMERS = "The last tenth is kept for tables that have none. "


class StoredQuotas:
    def __init__(self, quotas: Quotas, usage: Usage) -> None:
        self.usage = usage
        self._quotas = quotas
        self._under_way: Counter[tuple[str, str]] = Counter()
        self._locks: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._locks_guard = threading.Lock()

    @contextmanager
    def new_draft(self, table_id: str) -> Iterator[None]:
        advice = "Change one of them with update_environment. A draft can be deleted on its page."
        with self._one_more("drafts", table_id, self.usage.drafts, advice), self.new_revision(table_id):
            yield

    @contextmanager
    def new_revision(self, table_id: str) -> Iterator[None]:
        advice = "Delete a draft on its page, or use a new table."
        with self._one_more("revisions", table_id, self.usage.revisions, advice):
            yield

    @contextmanager
    def new_policy(self, table_id: str, count: Callable[[str], int]) -> Iterator[None]:
        with self._one_more("policy_versions", table_id, count, "Carry on at a new table."):
            yield

    @contextmanager
    def another_match(self, table_id: str) -> Iterator[None]:
        advice = "Finish one, or end it with leave_match."
        with self._one_more("live_matches", table_id, self.usage.live_matches, advice):
            yield

    def check_server_has_room(self, table_id: str) -> None:
        if (limit := self._quotas.server_live_matches) is None:
            return
        live = self.usage.server_live_matches()
        if live >= limit:
            raise self._quotas.refusal("server_live_matches", "Try again later.")
        if live >= limit - limit // 10 and self.usage.live_matches(table_id):
            raise self._quotas.refusal("server_live_matches", f"{_KEPT_FOR_NEWCOMERS}Finish your matches first.")

    @contextmanager
    def _one_more(self, name: str, table_id: str, count: Callable[[str], int], advice: str) -> Iterator[None]:
        """What is being made counts too, so that calls which come together cannot pass the limit."""
        if (limit := getattr(self._quotas, name)) is None:
            yield
            return
        tenant, key = TENANT.get(), (name, table_id)
        kept = limit // 10 if tenant and tenant.role == "agent" else 0
        with self._locks_guard:
            lock = self._locks.setdefault(table_id, threading.RLock())
        with lock:
            if count(table_id) + self._under_way[key] >= limit - kept:
                raise self._quotas.refusal(name, (_KEPT_FOR_THE_PERSON if kept else "") + advice)
            self._under_way[key] += 1
        try:
            yield
        finally:
            with lock:
                self._under_way[key] -= 1
                if not self._under_way[key]:
                    del self._under_way[key]
