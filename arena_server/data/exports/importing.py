"""Imports exported matches into a store. All are verified before the first is written."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import IO, Any

import orjson

from arena_server import limits
from arena_server.data.catalog.editions import Edition, new_revision
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.foreign import foreign_edition, record_foreign
from arena_server.data.episodes import records
from arena_server.data.episodes.archive import Episode, Row, stored_episodes, without_steps
from arena_server.data.episodes.differences import first_difference
from arena_server.data.exports.additions import without_additions
from arena_server.data.exports.import_limits import require_within_limits
from arena_server.data.exports.inputs import Inputs
from arena_server.data.exports.progress import Progress, counted, no_progress
from arena_server.data.exports.repeats import id_conflict
from arena_server.data.exports.verification import Verdict, verify_episodes
from arena_server.data.store import Store
from arena_server.data.store.environments import Environment
from arena_server.data.store.episodes import IMPORT_MARK, EpisodeFilter, WholeMatch
from arena_server.data.store.urls import store_exists
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.match import Ending, Match, Pin, Seat, StepRecord
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.state import Position
from arena_server.errors import ArenaError

_ROWS_PER_TRANSACTION = 500  # Few, because a running server's moves wait for each.
_CHARS_PER_TRANSACTION = 4 * limits.MIB
_PAUSE_SECONDS = 0.03  # SQLite has no queue for writers, so a waiting one gets in only if it finds the lock free.


@dataclass
class Imported:
    verdict: Verdict
    added: int = 0
    already_there: int = 0

    def reply(self) -> dict[str, Any]:
        return {**self.verdict.reply(), "added": self.added, "already_there": self.already_there}


def import_episodes(inputs: Inputs, database_url: str, progress: Progress = no_progress) -> Imported:
    """Verified matches are kept in a temporary file, so that the source is read once and cannot change in between."""
    with tempfile.TemporaryFile() as spool:
        with closing(_Staging(spool, database_url)) as staging:
            verdict = verify_episodes(inputs, staging.add, progress)
        result = Imported(verdict)
        if verdict.status != "verified":
            return result
        result.already_there = staging.already_there + verdict.repeated
        spool.seek(0)
        with closing(Store(database_url)) as store, Worker() as worker:
            if not store.environments.from_origin("shipped"):
                install_shipped_games(store.environments, worker)
            try:
                matches = _matches(spool, inputs, store, worker)
                for group in _transactions(counted(matches, progress, "Storing matches", len(staging.new_ids))):
                    added = store.episodes.add(group)
                    result.added += added
                    result.already_there += len(group) - added
                    time.sleep(_PAUSE_SECONDS)
            except (ArenaError, KeyboardInterrupt) as error:
                cause = "The import was interrupted" if isinstance(error, KeyboardInterrupt) else "The store failed"
                message = f"{cause} after the first {result.added:,} new matches went in. Run it again for the rest."
                raise ArenaError("unavailable", message, added=result.added) from None
    return result


class _Staging:
    """Writes new matches to a temporary file, and refuses one that is too large or whose id is taken by another."""

    def __init__(self, spool: IO[bytes], database_url: str) -> None:
        self.already_there = 0
        self._spool = spool
        self._store = Store(database_url) if store_exists(database_url) else None
        self.new_ids: set[str] = set()

    def add(self, episode: Episode, last: Position) -> None:
        match_id, played = episode["match_id"], without_additions(episode)
        if match_id in self.new_ids:
            raise _id_taken(episode, "an earlier match of this import")
        if self._store and self._store.matches.get(match_id):
            stored = stored_episodes(self._store.episodes, EpisodeFilter(match_id=match_id))
            if first_difference("", list(stored), [played]):
                raise _id_taken(episode, "a match in the store")
            self.already_there += 1
        else:
            require_within_limits(episode)
            self.new_ids.add(match_id)
            self._spool.write(orjson.dumps([played, last]) + b"\n")

    def close(self) -> None:
        if self._store:
            self._store.close()


def _id_taken(episode: Episode, other: str) -> ArenaError:
    return ArenaError("checks_failed", f"{id_conflict(episode, other)} Nothing was imported.", added=0)


def _matches(spool: IO[bytes], inputs: Inputs, store: Store, sandbox: Sandbox) -> Iterator[WholeMatch]:
    edition_for = cache(lambda *code: _edition(store, sandbox, *code))
    for line in spool:
        episode, last = orjson.loads(line)
        code = episode["environment"]
        edition = edition_for(code["id"], code["revision"], inputs.code.spec(code))
        # Only this server's own checks can make a match count as validated here.
        validated = code["validated"] and edition.validated
        pin = Pin.of(inputs.code.game(code), edition.id, edition.number, code["code_hash"], validated=validated)
        yield _whole_match(episode, replace(pin, engine=episode["engine"]), Position(**last))


def _edition(store: Store, sandbox: Sandbox, environment_id: str, number: int, spec: GameSpec) -> Edition:
    """The local revision if its code is the same. Otherwise a private copy, under an id that no local game can have."""
    if spec.foreign:
        edition = foreign_edition(spec.source)
        record_foreign(store.environments, edition)
        return edition
    environment, local = store.environments.get(environment_id), store.environments.revision(environment_id, number)
    if environment and local and local.code_hash == spec.code_hash:
        return Edition(environment, local)
    copy_id = f"{environment_id}{IMPORT_MARK}{number}-{spec.code_hash[:16]}"
    copy = Edition(
        Environment(copy_id, "imported", time.time(), head_revision=number),
        replace(new_revision(sandbox, copy_id, spec.source), revision=number),
    )
    store.environments.add(copy.environment, copy.revision)  # An earlier import may have done so.
    return copy


def _whole_match(episode: Episode, pin: Pin, last: Position) -> WholeMatch:
    started_at, ended_at = (datetime.fromisoformat(episode[name]).timestamp() for name in ("started_at", "ended_at"))
    match = Match(
        id=episode["match_id"],
        environment=pin,
        host_table="",
        seed=episode["seed"],
        seed_chosen=episode["seed_chosen"],
        move_seconds=None,
        seats=[_seat(episode, row) for row in episode["seats"]],
        position=last,
        started_at=started_at,
        turn_started_at=ended_at,
        length=episode["length"],
        ending=Ending(episode["end_reason"], ended_at, episode["ended_by"]),
        study=episode["study"],
        imported_row=without_steps(episode),
    )
    results = [
        result._replace(player_type=row["player_type"], shared_table=row["shared_table"])
        for result, row in zip(records.results(match), episode["seats"], strict=True)
    ]
    turn_rewards = {step["turn"]: step["rewards"] for step in episode["steps"]}  # A joint move's are on its last row.
    steps = [_step(step, turn_rewards[step["turn"]]) for step in episode["steps"]]
    return WholeMatch(records.to_record(match, None), steps, results)


def _seat(episode: Episode, row: Row) -> Seat:
    return Seat(
        _kind(row),
        player_id=row["player_id"],
        label=row["label"],
        interface=row["interface"],
        model=row["model"],
        total_reward=episode["returns"][row["seat"]],
        fallbacks=sum(bool(step["fallback"]) for step in episode["steps"] if step["seat"] == row["seat"]),
    )


def _kind(seat: Row) -> str:
    """The agent name that filled the seat, which the page shows."""
    player_id: str = seat["player_id"] or ""
    if policy := seat.get("policy"):
        return f"policy:{policy['name']}"
    if seat["player_type"] == "bot" or seat["model"]:
        return player_id.removeprefix("bot:") or "bot"
    return seat["player_type"] or "open"


def _step(row: Row, rewards: list[float]) -> StepRecord:
    seat, index = row["seat"], row["index"]
    return StepRecord(row["match_id"], index, seat, index, row["interface"], rewards[seat], orjson.dumps(row).decode())


def _transactions(matches: Iterator[WholeMatch]) -> Iterator[list[WholeMatch]]:
    group: list[WholeMatch] = []
    rows = chars = 0
    for match in matches:
        group.append(match)
        rows += 1 + len(match.steps)
        chars += sum(len(step.document) for step in match.steps)
        if rows >= _ROWS_PER_TRANSACTION or chars >= _CHARS_PER_TRANSACTION:
            yield group
            group, rows, chars = [], 0, 0
    if group:
        yield group
