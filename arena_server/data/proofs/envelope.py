"""Signs an in-toto Statement into a DSSE envelope, and verifies an envelope against trusted keys."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any

from cryptography.exceptions import InvalidSignature

from arena_server.data.proofs.canonical import canonical
from arena_server.data.proofs.errors import ProofRefusedError
from arena_server.data.proofs.jwk import from_base64, key_id
from arena_server.data.proofs.keyring import Keyring
from arena_server.data.proofs.trust import TrustSet
from arena_server.errors import ArenaError

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"

_SHA256 = re.compile(r"[0-9a-f]{64}")
_MAX_SIGNATURES = 16


def sign(
    keyring: Keyring, predicate_type: str, subjects: Mapping[str, str], predicate: Mapping[str, Any]
) -> dict[str, Any]:
    """`subjects` maps each name to its SHA-256 in hex. Predicate types are URNs: `urn:arenamcp:<kind>:v1`."""
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": digest}} for name, digest in subjects.items()],
        "predicateType": predicate_type,
        "predicate": dict(predicate),
    }
    if not _is_statement(statement):
        raise ValueError("A statement needs at least one subject, each with a SHA-256 in lower-case hex.")
    payload, key = canonical(statement), keyring.signing_key()
    signature = {"keyid": key_id(key.public_key()), "sig": base64.b64encode(key.sign(_signed_bytes(payload))).decode()}
    return {"payloadType": PAYLOAD_TYPE, "payload": base64.b64encode(payload).decode(), "signatures": [signature]}


def open_envelope(envelope: Any, trust: TrustSet) -> tuple[dict[str, Any], str]:
    """The statement and the id of the trusted key that signed it. Nothing is parsed until the signature is verified."""
    payload, signatures = _unpack(envelope)
    signer = _signer(_signed_bytes(payload), signatures, trust)
    try:
        # JavaScript writes 1e20 as digits. Read as an integer, it would have no canonical form.
        statement = json.loads(payload, parse_int=lambda text: int(text) if abs(int(text)) < 2**53 else float(text))
        # Were a repeated key allowed, two readers could take two meanings from one signature.
        well_formed = _is_statement(statement) and canonical(statement) == payload
    except (ValueError, RecursionError, ArenaError):
        well_formed = False
    if not well_formed:
        raise ProofRefusedError("malformed", "What was signed is not an in-toto Statement in canonical JSON.")
    return statement, signer


def subjects_of(statement: Mapping[str, Any]) -> dict[str, str]:
    return {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}


def _signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %s %d %s" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _unpack(envelope: Any) -> tuple[bytes, list[tuple[str, bytes]]]:
    try:
        signatures = [(str(one.get("keyid") or ""), from_base64(one["sig"])) for one in envelope["signatures"]]
        if envelope["payloadType"] == PAYLOAD_TYPE and 0 < len(signatures) <= _MAX_SIGNATURES:
            return from_base64(envelope["payload"]), signatures
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise ProofRefusedError("malformed", "This is not a signed DSSE envelope that holds an in-toto Statement.")


def _signer(message: bytes, signatures: list[tuple[str, bytes]], trust: TrustSet) -> str:
    # `keyid` is not signed, so it only chooses the wording of a refusal.
    for name, key in trust.keys.items():
        for _, signature in signatures:
            try:
                key.verify(signature, message)
            except InvalidSignature:
                continue
            return name
    if any(claimed in trust.keys for claimed, _ in signatures):
        raise ProofRefusedError("bad_signature", "The signature does not match: the proof changed after it was signed.")
    advice = "If you trust the signer, name their keys with --trust FILE_OR_URL."
    raise ProofRefusedError("unknown_key", f"No trusted key signed this proof. {advice}")


def _is_statement(value: Any) -> bool:
    try:
        subjects = subjects_of(value)
        return (
            value["_type"] == STATEMENT_TYPE
            and isinstance(value["predicateType"], str)
            and isinstance(value["predicate"], dict)
            and 0 < len(subjects) == len(value["subject"])
            and all(isinstance(name, str) and _SHA256.fullmatch(digest) for name, digest in subjects.items())
        )
    except (LookupError, TypeError):
        return False
