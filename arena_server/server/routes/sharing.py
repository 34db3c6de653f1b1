"""What a server must have before strangers can reach it."""

import logging
from urllib.parse import urlsplit

from arena_server.engine.processes.syscalls import why_no_syscall_filter
from arena_server.errors import ArenaError
from arena_server.server.routes.addresses import Addresses, is_loopback
from arena_server.server.routes.operator_token import HOW_TO_MAKE_ONE

logger = logging.getLogger(__name__)


def check_sharing(addresses: Addresses, port: int, operator_token: str | None) -> None:
    if not addresses.shared:
        return
    missing = []
    if addresses.public_url is None:
        missing.append(
            "The address that visitors use. Add `--public-url https://arena.example` behind a TLS proxy, "
            f"or `--public-url http://arena.example:{port}` without one."
        )
    if operator_token is None:
        missing.append(f"An operator token. {HOW_TO_MAKE_ONE}")
    if missing:
        lines = ["A server that others can reach needs:", *missing]
        raise ArenaError("invalid_arguments", "\n- ".join(lines) + "\ndocs/sharing.md has a whole recipe.")
    if reason := why_no_syscall_filter():
        logger.warning(
            "Game workers run without a system-call filter: %s. A game that exploits a bug in the JavaScript engine "
            "could do all that this server's user can. `arena doctor` says what to install.",
            reason,
        )
    if not addresses.uses_tls and not is_loopback(urlsplit(addresses.public_url or "").hostname or ""):
        logger.warning(
            "%s is plain http: keys and cookies cross the network in clear, and browsers offer no WebMCP there. "
            "docs/sharing.md shows how to put a TLS proxy in front.",
            addresses.public_url,
        )
