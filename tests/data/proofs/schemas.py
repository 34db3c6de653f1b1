"""Writes docs/schemas from the models that the verifier reads with: python -m tests.data.proofs.schemas"""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, Field, create_model

from arena_server.audit import proof as audit
from arena_server.audit.contract import Contract
from arena_server.audit.json_values import Sha256
from arena_server.bouts import proof as bout
from arena_server.data.proofs import envelope, exports
from arena_server.server.authoring import game_proof
from arena_server.server.routes.manual import FOLDER

Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/_-]+={0,2}$")]


class Signature(BaseModel):
    keyid: str = ""
    sig: Base64


class Envelope(BaseModel):
    """A DSSE envelope. Its payload is a statement, in base64."""

    payload_type: Literal[envelope.PAYLOAD_TYPE] = Field(alias="payloadType")
    payload: Base64
    signatures: Annotated[list[Signature], Field(min_length=1)]


class Digest(BaseModel):
    sha256: Sha256


class Subject(BaseModel):
    name: str
    digest: Digest


def _statement(module, predicate):
    model = create_model(
        predicate.__name__.replace("Predicate", "Statement"),
        __doc__="An in-toto Statement: the payload of an envelope.",
        statement_type=(Literal[envelope.STATEMENT_TYPE], Field(alias="_type")),
        subject=(list[Subject], Field(min_length=1)),
        predicateType=(Literal[module.PREDICATE_TYPE], ...),
        predicate=(predicate, ...),
    )
    return model.model_json_schema(mode="serialization")


def schemas():
    made = {
        "envelope": Envelope.model_json_schema(),
        "audit": _statement(audit, audit.AuditPredicate),
        "bout": _statement(bout, bout.BoutPredicate),
        "game": _statement(game_proof, game_proof.GamePredicate),
        "export": _statement(exports, exports.ExportPredicate),
        "contract": Contract.model_json_schema(),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {FOLDER / "schemas" / f"{name}.v1.json": dialect | schema for name, schema in made.items()}


if __name__ == "__main__":
    for path, schema in schemas().items():
        path.write_text(json.dumps(schema, indent=1) + "\n")
