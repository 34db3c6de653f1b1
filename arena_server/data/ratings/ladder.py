"""Each game's ladder, kept up to date from the store."""

import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from typing import Any

from arena_server.data.callers import pseudonym
from arena_server.data.catalog.editions import Edition
from arena_server.data.policies.catalog import PolicyCatalog
from arena_server.data.ratings.bout_marks import with_bouts
from arena_server.data.ratings.standings import standings
from arena_server.data.ratings.tally import Tally
from arena_server.data.store import Store
from arena_server.data.store.bouts import BoutStore
from arena_server.data.store.results import ResultStore, Stamp
from arena_server.data.store.tables import Table
from arena_server.engine.meta import Utility
from arena_server.errors import ArenaError

_GAMES_KEPT = 64
_OPPONENTS_SHOWN = 10
# A fit takes time in proportion to the number of distinct results, so a large one is cached for a while.
_REFIT_AT_ONCE_BELOW = 2000
_LONGEST_STALE_SECONDS = 60


class Ladders:
    def __init__(self, store: Store) -> None:
        self._environments = store.environments
        self._policies = PolicyCatalog(store.policies)
        self._bouts = BoutStore(store.database)
        results = ResultStore(store.database)
        self._kept = lru_cache(_GAMES_KEPT)(partial(_Ladder, results))

    def of(
        self,
        environment_id: str,
        tables: Sequence[Table] = (),
        *,
        top: int | None = None,
        operator: bool = False,
        opponents: int | None = _OPPONENTS_SHOWN,
    ) -> dict[str, Any]:
        """As `tables` may see it, with their players marked `own`. Those are listed even if they are below the top.

        Each row's `head_to_head` has so many `opponents`, from the one that it has met most.
        """
        environment = self._environments.get(environment_id)
        sees_drafts = operator or (environment is not None and environment.owner_table in {one.id for one in tables})
        shown = environment and (environment.public_revision or (sees_drafts and environment.head_revision))
        revision = self._environments.revision(environment_id, shown) if shown else None
        if environment is None or revision is None:
            raise ArenaError("not_found", f'There is no game "{environment_id[:400]}" here. Check its id.')
        # An author's private edits stay private, and cannot be a way to win on the public ladder.
        published = self._environments.history(environment_id, None, published_only=True)
        revisions = frozenset(row["revision"] for row in published)
        # A match can be marked as validated on the strength of a report that no longer counts.
        failing = frozenset() if environment.origin == "shipped" else self._environments.not_passing(environment_id)
        utility, unreviewed = (
            Edition(environment, revision).ranking_utility,
            self._policies.unaccepted_players(environment_id),
        )
        ladder = self._kept(environment_id, revisions, failing, unreviewed, utility).current()
        ladder = with_bouts(ladder, self._bouts.standings(environment_id))
        _name_models_apart([*ladder["rows"], *ladder["shared_table"]["rows"]])
        own = {pseudonym(table, role) for table in tables for role in ("human", "agent")}
        return {
            "environment": environment_id,
            "name": revision.name,
            **_as_seen(ladder, own, top, opponents),
            "shared_table": _as_seen(ladder["shared_table"], own, top, opponents),
        }


def _name_models_apart(rows: list[dict[str, Any]]) -> None:
    """Two seats can be one model with different settings. Each then has its seat's name too."""
    models = [row for row in rows if row["kind"] == "model"]
    seats = Counter(name for name, _ in {(row["name"], row["player_id"]) for row in models})
    for row in models:
        if seats[row["name"]] > 1:
            row["name"] = f"{row['name']} ({row['player_id']})"


def _as_seen(
    board: dict[str, Any], own: Collection[str | None], top: int | None, opponents: int | None
) -> dict[str, Any]:
    listed = (row for place, row in enumerate(board["rows"]) if top is None or place < top or row["player_id"] in own)
    rows = [{**row, "own": row["player_id"] in own, "head_to_head": row["head_to_head"][:opponents]} for row in listed]
    return {**board, "rows": rows}


class _Ladder:
    """Reads only the matches that are new, unless those that it has read are no longer the ones in the store."""

    def __init__(
        self,
        results: ResultStore,
        environment_id: str,
        revisions: Collection[int],
        failing: Collection[int],
        unreviewed: Collection[str],
        utility: Utility | None,
    ) -> None:
        self._results = results
        self._environment_id = environment_id
        self._revisions = revisions  # With none, all of them count.
        self._failing = failing
        self._unreviewed = unreviewed
        self._utility = utility
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._tally = Tally()
        self._stamp = Stamp()
        self._read_until = -1.0
        self._standings: dict[str, Any] | None = None
        self._stands_until = -math.inf

    def current(self) -> dict[str, Any]:
        with self._lock:
            if self._results.stamp(self._environment_id, self._read_until) != self._stamp:
                self._forget()
            if self._standings is None or time.monotonic() >= self._stands_until:
                self._read_new_matches()
            if self._standings is None:
                self._standings = standings(self._tally, self._utility)
                size = len(self._tally.main.results) + len(self._tally.shared_table.results)
                self._stands_until = time.monotonic() + min(size // _REFIT_AT_ONCE_BELOW, _LONGEST_STALE_SECONDS)
            return self._standings

    def _read_new_matches(self) -> None:
        for match in self._results.finished(self._environment_id, self._read_until):
            self._stamp = Stamp(self._stamp.matches + 1, self._stamp.checksum + match.checksum)
            self._read_until = match.ended_at
            if not self._revisions or match.revision in self._revisions:
                validated = match.seats[0].validated and match.revision not in self._failing
                self._tally.add(match, validated=validated, unreviewed=self._unreviewed)
                self._standings = None
