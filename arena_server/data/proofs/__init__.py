"""Signing keys, and signed statements: in-toto Statements in DSSE envelopes, Ed25519 over RFC 8785 JSON."""

from arena_server.data.proofs.canonical import canonical, digest_of
from arena_server.data.proofs.envelope import open_envelope, sign, subjects_of
from arena_server.data.proofs.errors import ProofRefusedError
from arena_server.data.proofs.keyring import Keyring
from arena_server.data.proofs.trust import TrustSet

__all__ = [
    "Keyring",
    "ProofRefusedError",
    "TrustSet",
    "canonical",
    "digest_of",
    "open_envelope",
    "sign",
    "subjects_of",
]
