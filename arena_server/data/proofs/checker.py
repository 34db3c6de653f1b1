"""The argument and the result of a checker. Each kind of proof has one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from arena_server.data.proofs.canonical import canonical
from arena_server.data.proofs.errors import ProofRefusedError

Predicate = TypeVar("Predicate", bound=BaseModel)


@dataclass(frozen=True)
class SignedStatement:
    """A statement whose signature has been verified."""

    statement: dict[str, Any]
    path: Path  # The proof's file, beside which its subjects may be.
    games: Sequence[str] = ()  # `--game`: sources to compare with the proof's.
    database_url: str | None = None


@dataclass(frozen=True)
class CheckResult:
    summary: str  # For a person.
    verdict: str | None = None  # As recomputed. `--require` compares it.
    details: dict[str, Any] = field(default_factory=dict)  # Added to the output of `--json`.


def predicate_as(model: type[Predicate], signed: SignedStatement) -> Predicate:
    predicate = signed.statement["predicate"]
    try:
        parsed = model.model_validate(predicate)
        # Nothing may have been converted or filled in, or other values would be judged than those that were signed.
        if canonical(parsed.model_dump(mode="json")) == canonical(predicate):
            return parsed
    except ValidationError:
        pass
    kind = signed.statement["predicateType"]
    raise ProofRefusedError(
        "malformed", f'The signature holds, but what was signed does not have the form of "{kind}".'
    )
