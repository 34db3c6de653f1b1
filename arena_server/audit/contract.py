"""A contract: the commitments as a file, which a team reviews once so that CI need not ask a person."""

import hashlib
import json
import time
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from arena_server.audit.commitments import Approval, Commitments, Plan
from arena_server.audit.json_values import Sha256, Timestamp, same, timestamp
from arena_server.errors import ArenaError


class Contract(Plan):
    contract_version: Literal[1] = 1
    release: Sha256 | None  # None accepts any release, which is how one contract gates them all.
    expires_at: Timestamp | None = None


def contract_text(plan: Plan, release: str) -> str:
    return json.dumps(Contract(**plan.as_json(), release=release).as_json(), indent=2) + "\n"


def approve_by_contract(path: Path, commitments: Commitments) -> Approval:
    raw, contract = _read(path)
    now, again = timestamp(time.time()), "Write it again with --write-contract, and have it reviewed."
    if contract.expires_at is not None and now > contract.expires_at:
        raise ArenaError("approval_expired", f"{path} expired at {contract.expires_at}. {again}")
    if contract.release not in (None, commitments.release):
        problem = f"{path} is for release {str(contract.release)[:12]}, and this is {commitments.release[:12]}."
        raise ArenaError("release_changed", f'{problem} To accept any release, set its "release" to null.')
    reviewed, planned = contract.as_json(), commitments.as_json()
    if changed := [name for name in Plan.model_fields if not same(reviewed[name], planned[name])]:
        raise ArenaError("arguments_changed", f"The plan differs from {path} in: {', '.join(changed)}. {again}")
    digest = hashlib.sha256(raw).hexdigest()
    return Approval(kind="contract", commitments=commitments.digest(), approved_at=now, contract=digest)


def approve_by_command(commitments: Commitments) -> Approval:
    return Approval(kind="command", commitments=commitments.digest(), approved_at=timestamp(time.time()))


def _read(path: Path) -> tuple[bytes, Contract]:
    try:
        return (raw := path.read_bytes()), Contract.model_validate_json(raw)
    except OSError as error:
        raise ArenaError("not_found", f"Cannot read {path}: {error.strerror}. --write-contract makes one.") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise ArenaError("invalid_arguments", f"{path} is not a contract. In {place}: {first['msg']}.") from None
