"""A data folder's signing keys: the active key, and the public keys of those that it replaced."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from arena_server.data.proofs.jwk import from_base64, public_jwk, to_base64url
from arena_server.disk import flush, flush_path
from arena_server.errors import ArenaError, os_errors_as

Key = dict[str, str]


class Keyring:
    """Reads its file on every use, so a running server follows `arena keys rotate`."""

    def __init__(self, data_folder: Path) -> None:
        self.path = data_folder / "keys" / "signing-keys.json"

    def exists(self) -> bool:
        return self.path.exists()

    def signing_key(self) -> Ed25519PrivateKey:
        return _private_key(self._keys()[0])

    def jwks(self) -> dict[str, Any]:
        """The public keys, newest first. Retired keys stay, or what they signed could no longer be checked."""
        return {"keys": [_public_fields(key) for key in self._keys()]}

    def rotate(self) -> Key:
        """Signs with a new key from now on, and deletes the old private key."""
        with self._locked():
            keys = self._read() if self.exists() else []
            if keys:
                keys[0] = {**_public_fields(keys[0]), "status": "retired", "retired_at": _now()}
            self._write([fresh := _new_key(), *keys])
        return _public_fields(fresh)

    def _keys(self) -> list[Key]:
        if not self.exists():
            with self._locked():
                if not self.exists():
                    self._write([_new_key()])
        return self._read()

    def _read(self) -> list[Key]:
        try:
            if self.path.stat().st_mode & 0o077:
                advice = f"Run `chmod 600 {self.path}`, and then `arena keys rotate` if anyone may have read it."
                raise ArenaError("forbidden", f"Other users can read or change the signing key. {advice}")
            keys: list[Key] = [dict(key) for key in json.loads(self.path.read_bytes())["keys"]]
            if public_jwk(_private_key(keys[0]).public_key()).items() - keys[0].items():
                raise ValueError("The public key does not match the private key.")
        except OSError as error:
            raise ArenaError("unavailable", f"Cannot read {self.path}: {error.strerror}.") from None
        except (ValueError, LookupError, TypeError):
            advice = "Restore it from a backup, or move it away to start again with a new key."
            raise ArenaError("unavailable", f"{self.path} is damaged. {advice}") from None
        return keys

    def _write(self, keys: list[Key]) -> None:
        # A temporary file is created readable only by its owner, and the rename is atomic.
        with tempfile.NamedTemporaryFile("w", dir=self.path.parent, suffix=".tmp", delete=False) as file:
            try:
                json.dump({"keys": keys}, file, indent=2)
                file.flush()
                flush(file.fileno())
                Path(file.name).replace(self.path)
            finally:
                Path(file.name).unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with os_errors_as("unavailable", f"Cannot write {self.path}"):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            flush_path(self.path.parent.parent)
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                yield
                flush(folder)
            finally:
                os.close(folder)


def _new_key() -> Key:
    private = Ed25519PrivateKey.generate()
    secret = to_base64url(private.private_bytes_raw())
    return {**public_jwk(private.public_key()), "status": "active", "created_at": _now(), "d": secret}


def _private_key(key: Key) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(from_base64(key["d"]))


def _public_fields(key: Key) -> Key:
    return {name: value for name, value in key.items() if name != "d"}


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
