"""Where a server listens, the names that it answers to, and the proxies that it believes."""

import ipaddress
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from arena_server.errors import ArenaError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_LOCAL_PROXIES = ("127.0.0.1", "::1")


@lru_cache(maxsize=1024)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Addresses:
    bound_host: str
    public_url: str | None = None
    trusted_proxies: tuple[str, ...] = ()
    origin_trials: tuple[str, ...] = ()  # Tokens by which browsers turn WebMCP on for this origin.

    @property
    def shared(self) -> bool:
        return self.public_url is not None or not is_loopback(self.bound_host)

    @property
    def uses_tls(self) -> bool:
        return (self.public_url or "").startswith("https:")

    def origin_for(self, host_header: str) -> str | None:
        """None for any other name: it could be a stranger's, pointed at this machine by DNS rebinding."""
        host = host_header.lower()
        if self.public_url and host == urlsplit(self.public_url).netloc:
            return self.public_url
        try:
            parts = urlsplit(f"//{host}")
            plain = parts.netloc == host and parts.username is None and parts.port != 0
        except ValueError:
            return None
        wildcard = parts.hostname in ("0.0.0.0", "::")
        known = parts.hostname in (*_LOOPBACK_NAMES, self.bound_host) and not wildcard
        return f"http://{host}" if plain and known else None


def checked_addresses(
    host: str, public_url: str | None, trusted_proxies: Sequence[str] = (), origin_trials: Sequence[str] = ()
) -> Addresses:
    proxies = tuple(_network(part.strip()) for given in trusted_proxies for part in given.split(","))
    tokens = tuple(token.strip() for token in origin_trials)
    if not all(re.fullmatch(r"[A-Za-z0-9+/]+={0,2}", token) for token in tokens):
        raise ArenaError("invalid_arguments", "--origin-trial takes one token, in base64 as it was issued.")
    if public_url is None:
        return Addresses(host, None, proxies, tokens)
    return Addresses(host, checked_origin(public_url, "--public-url"), proxies or _LOCAL_PROXIES, tokens)


def checked_origin(url: str, option: str) -> str:
    """The error does not repeat it, since a pasted MCP address holds a key."""
    with suppress(ValueError):
        parts = urlsplit(url.strip().lower())
        named = parts.hostname and parts.port != 0 and "@" not in parts.netloc and " " not in parts.netloc
        if parts.scheme in ("http", "https") and named and not (parts.path.strip("/") or parts.query or parts.fragment):
            # As browsers write Host and Origin: in ASCII, and without the scheme's own port.
            netloc = parts.netloc.encode("idna").decode()
            return f"{parts.scheme}://{netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"
    raise ArenaError("invalid_arguments", f"{option} takes an origin with no path, such as https://arena.example")


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(text, strict=False))
    except ValueError:
        advice = "--trusted-proxy takes an IP address or a network, such as 10.0.0.2 or 10.0.0.0/24"
        raise ArenaError("invalid_arguments", f"{advice}, and not {text!r}.") from None
