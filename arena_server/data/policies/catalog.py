"""From a seat word to a stored policy's code, and who may use it."""

import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import orjson

from arena_server.agents.policies.code import PolicyCode, player_id_of
from arena_server.agents.policies.reading import is_policy_file, read_policy
from arena_server.data.episodes.rows import timestamp
from arena_server.data.store.policies import PolicyStore, Status, StoredPolicy
from arena_server.data.store.reading import reading_store
from arena_server.data.store.urls import store_exists
from arena_server.errors import ArenaError

_WORD = re.compile(r"policy:([^@]+)(?:@([1-9][0-9]{0,8}))?")
_SETTINGS = ("move_seconds", "path", "python", "load_seconds", "files")


@dataclass(frozen=True)
class PolicyCatalog:
    store: PolicyStore
    data_folder: Path | None = None  # With none, what a policy prints goes to standard error.

    def add(self, environment_id: str, code: PolicyCode, owner_table: str | None, status: Status) -> StoredPolicy:
        settings = orjson.dumps({name: asdict(code)[name] for name in _SETTINGS}).decode()
        fields = (code.name, 0, code.code_hash, code.kind, code.source, settings, owner_table, status, time.time())
        return self.store.add(StoredPolicy(environment_id, *fields))

    def visible(self, environment_id: str, table_id: str) -> list[StoredPolicy]:
        return [one for one in self.store.listed(environment_id) if _is_visible(one, table_id)]

    def find(self, environment_id: str, word: str, table_id: str | None = None) -> PolicyCode:
        """`policy:NAME`, or `policy:NAME@VERSION`. With no table this is for the operator, who may use any version."""
        named = _WORD.fullmatch(word)
        found = named and self.store.get(environment_id, named[1], int(named[2]) if named[2] else None)
        if found and table_id is not None:
            current = self.store.get(environment_id, found.name)
            in_use = current and current.owner_table == found.owner_table and _is_visible(current, table_id)
            found = found if in_use else None
        if not found:
            listing = "`arena policy list`" if table_id is None else "list_policies"
            raise ArenaError("invalid_arguments", f'seats: this game has no "{word}". {listing} has its policies.')
        return self.code_of(found)

    def code_of(self, stored: StoredPolicy) -> PolicyCode:
        settings = orjson.loads(stored.settings)
        settings["files"] = tuple(map(tuple, settings["files"]))
        log = self.log_of(stored.environment_id, stored.name)
        return PolicyCode(stored.name, stored.kind, stored.source, stored.version, log=log, **settings)  # type: ignore[arg-type]

    def log_of(self, environment_id: str, name: str) -> str | None:
        folder = self.data_folder and self.data_folder / "policy-logs" / quote(environment_id, safe="")[:200]
        return str(folder / f"{name}.log") if folder else None

    def unaccepted_players(self, environment_id: str) -> frozenset[str]:
        """Their names must not reach a public ladder."""
        versions = self.store.listed(environment_id, current=False)
        return frozenset(player_id_of(one.name, one.code_hash) for one in versions if one.status != "accepted")


def _is_visible(policy: StoredPolicy, table_id: str) -> bool:
    return policy.status == "accepted" or policy.owner_table == table_id


def summary_of(policy: StoredPolicy, *, own: bool) -> dict[str, Any]:
    """No source, path or address."""
    return {
        "seat": f"policy:{policy.name}",
        **{name: getattr(policy, name) for name in ("name", "version", "code_hash", "kind", "status")},
        "by": "operator" if policy.owner_table is None else "visitor",
        "own": own,
        "note": policy.note if own else None,
        "added_at": timestamp(policy.created_at),
    }


def operators_policies(environment_id: str, database_url: str, data_folder: Path | None) -> Callable[[str], PolicyCode]:
    """For a command or an adapter, which also takes a file."""

    def find(word: str) -> PolicyCode:
        if is_policy_file(word):
            return read_policy(word)
        if not store_exists(database_url):
            raise ArenaError("invalid_arguments", f'seats: there is no "{word}". Add it with `arena policy add`.')
        with reading_store(database_url) as store:
            return PolicyCatalog(store.policies, data_folder).find(environment_id, word)

    return find
