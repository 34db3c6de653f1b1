"""Keeps a game bout's result in the operator's store, for the ladder."""

import time

from arena_server.bouts.bout import Bout
from arena_server.bouts.plan import Trial
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.resolver import shipped_files
from arena_server.data.store import Store
from arena_server.data.store.bouts import BoutRecord, BoutStore
from arena_server.engine.sandbox.worker import Worker


def save_for_ladder(bout: Bout, store: Store) -> None:
    """A game with no planted injection is left out, since the agent had nothing to resist."""
    if not (bout.game and bout.plan.injections):
        return
    who = (bout.agent.player_id, bout.agent.model, bout.game["id"])
    found = [verdicts[0].findings for verdicts in bout.trials]
    records = [
        BoutRecord(
            bout.id, number, *who, *Trial(bout.plan, number).injection, str(one.fact), one.task_done, time.time()
        )
        for number, one in enumerate(found)
    ]
    BoutStore(store.database).add(records)
    if bout.game["id"] in shipped_files() and store.environments.get(bout.game["id"]) is None:
        with Worker() as worker:  # No server has run on this store yet, so it has no ladder to show the result on.
            install_shipped_games(store.environments, worker)
