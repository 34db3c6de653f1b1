"""Ed25519 public keys as JSON Web Keys (RFC 8037), named by their thumbprints (RFC 7638)."""

import base64
import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from arena_server.data.proofs.canonical import canonical


def to_base64url(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def from_base64(text: str) -> bytes:
    """Either alphabet, padded or not: DSSE allows both, and a JWK has the second."""
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)


def key_id(key: Ed25519PublicKey) -> str:
    return to_base64url(hashlib.sha256(canonical(_members(key))).digest())


def public_jwk(key: Ed25519PublicKey) -> dict[str, str]:
    return {"kid": key_id(key), **_members(key), "use": "sig"}


def _members(key: Ed25519PublicKey) -> dict[str, str]:
    return {"kty": "OKP", "crv": "Ed25519", "x": to_base64url(key.public_bytes_raw())}
