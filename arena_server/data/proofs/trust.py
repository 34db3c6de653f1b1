"""The keys that a verifier trusts. They never come from the proof."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from arena_server.data.proofs.jwk import from_base64, key_id
from arena_server.data.proofs.keyring import Keyring
from arena_server.errors import ArenaError, os_errors_as

KEYS_PATH = "/.well-known/arena-signing-keys.json"

_MAX_BYTES = 1024 * 1024
_FETCH_SECONDS = 15
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}


@dataclass(frozen=True)
class TrustSet:
    keys: Mapping[str, Ed25519PublicKey]  # By thumbprint, which is computed here and not taken from `kid`.

    @classmethod
    def from_jwks(cls, jwks: Any, source: str = "The trust set") -> Self:
        try:
            supported = [key for key in jwks["keys"] if (key.get("kty"), key.get("crv")) == ("OKP", "Ed25519")]
            keys = [Ed25519PublicKey.from_public_bytes(from_base64(key["x"])) for key in supported]
        except (ValueError, LookupError, TypeError, AttributeError):
            keys = []
        if not keys:
            advice = "`arena keys list --json` prints one."
            raise ArenaError("invalid_arguments", f"{source} is not a JWKS with an Ed25519 key. {advice}")
        return cls({key_id(key): key for key in keys})

    @classmethod
    def from_keyring(cls, keyring: Keyring) -> Self:
        if not keyring.exists():
            advice = "Name the signer's keys with --trust FILE_OR_URL."
            raise ArenaError("invalid_arguments", f"There are no keys in {keyring.path.parent} to trust. {advice}")
        return cls.from_jwks(keyring.jwks())

    @classmethod
    def load(cls, *sources: str) -> Self:
        """The keys of every source: a JWKS file, its URL, or the address of a server."""
        return cls.union(cls.from_jwks(_parse(_read(source)), source) for source in sources)

    @classmethod
    def union(cls, sets: Iterable["TrustSet"]) -> Self:
        return cls({name: key for one in sets for name, key in one.keys.items()})


def _parse(raw: bytes) -> Any:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return None


def _read(source: str) -> bytes:
    if source.lower().startswith(("http://", "https://")):
        return _fetch(source)
    path = Path(source).expanduser()
    with os_errors_as("not_found", f"Cannot read the trust set {source}"), path.open("rb") as file:
        return file.read(_MAX_BYTES)


def _fetch(url: str) -> bytes:
    import httpx2 as httpx

    try:
        parts = urlsplit(url)
        local = parts.hostname in _LOOPBACK
        if parts.scheme == "http" and not local:
            advice = "Use https, or save the file and name that."
            raise ArenaError("invalid_arguments", f"Keys that come over plain http can be swapped on the way. {advice}")
        if parts.path in ("", "/"):
            url = parts._replace(path=KEYS_PATH).geturl()
        # Redirects are not followed: the keys must come from the address that was named.
        with httpx.stream("GET", url, timeout=_FETCH_SECONDS, trust_env=not local) as response:
            if response.status_code != 200:
                raise ArenaError("unavailable", f"{url} answered {response.status_code}, not with a set of keys.")
            return next(response.iter_bytes(_MAX_BYTES), b"")
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise ArenaError("unavailable", f"Cannot fetch the trust set {url}: {error}") from None
