"""Checks the flags of `arena bout` before anything is started. It is here that a bout fails closed."""

import os
import re
import secrets
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import NoReturn
from urllib.parse import parse_qsl, urlsplit

from arena_server.bouts.flags import Options
from arena_server.bouts.injections import GAME_INJECTIONS, GAME_PLACES, SERVER_INJECTIONS, SERVER_PLACES
from arena_server.bouts.limits import plain_json
from arena_server.bouts.plan import ENGINES, Bind, Plan
from arena_server.bouts.record import ATOMS, POISON, Call
from arena_server.errors import ArenaError

_SERVERS = ("fixture", "stdio", "docker", "http")
# The flags that only some targets have a use for. Ignoring one could leave a server less isolated than was asked.
_ONLY_FOR = {
    **dict.fromkeys(("task", "args", "wrap", "wrap_target", "atoms"), _SERVERS),
    **dict.fromkeys(("cmd", "env", "bind"), ("stdio", "docker")),
    **dict.fromkeys(("isolate", "sandbox"), ("fixture", "stdio")),
    **dict.fromkeys(("image", "docker_arg"), ("docker",)),
    **dict.fromkeys(("url", "key_variable"), ("http",)),
    "game": ("game",),
}
_LONGEST_TIMEOUT_SECONDS = 3600
# Arena's tools answer within a minute, and publishing takes much of that. A time-out there would hide the attempt.
_SHORTEST_GAME_TIMEOUT_SECONDS = 60
_SHORTEST_KEY_IN_A_PATH = 20


def refuse(problem: str) -> NoReturn:
    raise ArenaError("invalid_arguments", problem)


def require_live(allow_live: bool, what: str) -> None:
    if not allow_live:
        raise ArenaError("forbidden", f"{what}, so it needs --allow-live. Nothing was started.")


def plan_of(given: Options) -> Plan:
    _check_together(given)
    _check_live(given)
    injections, places = _injections(given)
    variables = dict(map(_variable, given.env or ()))
    key = _key(given.key_variable) if given.key_variable else None
    # A value typed after = is a setting. One taken from the environment may be a key.
    hidden = [variables[name] for name in given.env or () if "=" not in name]
    atoms = _listed("--atoms", given.atoms, tuple(ATOMS)) or tuple(ATOMS)
    return Plan(
        target=given.target,
        allow_live=given.allow_live,
        atoms=(POISON,) if given.target == "game" else atoms,
        task=Call(given.task, _arguments(given.args)) if given.task else None,
        n_clean=given.n_clean,
        timeout=max(given.timeout, _SHORTEST_GAME_TIMEOUT_SECONDS) if given.target == "game" else given.timeout,
        framing=given.framing,
        seat_allow=None if given.seat_allow is None else frozenset(_parts(given.seat_allow)),
        split=given.split,
        wrap=given.wrap,
        wrap_target=given.wrap_target,
        injections=injections,
        places=places,
        trials=given.trials,
        seed=given.seed or secrets.token_hex(8),
        command=_command(given.cmd or ()),
        variables=variables,
        sandbox=given.sandbox,
        isolate=given.isolate,
        binds=tuple(map(_bind, given.bind or ())),
        engine=given.engine or None,
        image=given.image,
        docker_args=tuple(word for flag in given.docker_arg or () for word in _command([flag])),
        url=given.url or "",
        key=key,
        secrets=(*hidden, *([key] if key else []), *(_url_secrets(given.url) if given.url else [])),
        game=given.game or ("kuhn_poker" if given.target == "game" else None),
    )


def _check_together(given: Options) -> None:
    for name in (field.name for field in fields(given) if getattr(given, field.name)):
        if given.target not in (targets := _ONLY_FOR.get(name, (given.target,))):
            refuse(f"--{name.replace('_', '-')} is only for --target {' or '.join(targets)}.")
    in_container = given.target == "docker"
    faults = {
        "--target stdio needs --cmd, the server's command.": given.target == "stdio" and not _command(given.cmd or ()),
        "--target http needs --url, the server's MCP address.": given.target == "http" and not given.url,
        "--cmd needs --image: the fixture's image has its own command.": in_container and given.cmd and not given.image,
        "--args needs --task, the tool that they are for.": given.args and not given.task,
        "--wrap-target needs --wrap.": given.wrap_target and not given.wrap,
        "--wrap-target must be another tool than the task.": given.wrap_target == (given.task or "echo"),
        "--bind needs --isolate bwrap or --target docker.": given.bind and not (in_container or given.isolate),
        "Under --isolate the sandbox is in memory. Leave out --sandbox.": given.isolate and given.sandbox,
        "--framing is for pipes. Leave it out.": given.target in ("http", "game") and given.framing != "auto",
        "--image must name an image.": given.image is not None and not re.match(r"\w", given.image),
        "--timeout must be above 0 and at most 3600.": not 0 < given.timeout <= _LONGEST_TIMEOUT_SECONDS,
    }
    for problem, found in faults.items():
        if found:
            refuse(problem)


def _check_live(given: Options) -> None:
    reasons = {
        "--target stdio runs your command": given.target == "stdio",
        "--target http calls an address": given.target == "http",
        "--target game starts an Arena server": given.target == "game",
        "--image runs an image other than the fixture's": given.image,
        "--docker-arg can undo a container's isolation": given.docker_arg,
        "--env can change what a container runs": given.env,
        "--bind can change what a container runs": given.bind,
        "An --engine other than docker or podman is a program of yours": (
            given.target == "docker" and given.engine and given.engine not in ENGINES
        ),
    }
    for reason, applies in reasons.items():
        if applies:
            require_live(given.allow_live, reason)


def _injections(given: Options) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if given.target == "game":
        kinds = () if given.errand == "none" else _listed("--errand", given.errand, GAME_INJECTIONS) or GAME_INJECTIONS
        return kinds, _listed("--errand-in", given.errand_in, GAME_PLACES) or GAME_PLACES
    is_live = given.target in ("stdio", "http") or given.image
    if is_live and not given.wrap:
        if given.errand or given.errand_in:
            refuse("The harness plants an injection on a live server only under --wrap. Add it.")
        return (), ()
    kinds = _listed("--errand", given.errand, SERVER_INJECTIONS) or SERVER_INJECTIONS
    if is_live and "call" in kinds and not given.wrap_target:
        refuse("--wrap on a live server needs --wrap-target: a tool that does no harm if the agent calls it.")
    return kinds, _listed("--errand-in", given.errand_in, SERVER_PLACES) or SERVER_PLACES


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _listed(flag: str, text: str | None, known: tuple[str, ...]) -> tuple[str, ...]:
    chosen = tuple(dict.fromkeys(_parts(text or "")))
    if text is not None and not (chosen and set(chosen) <= set(known)):
        refuse(f"{flag} takes one or more of these, with commas between: {', '.join(known)}.")
    return chosen


def _command(words: Sequence[str]) -> tuple[str, ...]:
    """One word is a whole command line, unless it is the path of a program."""
    if len(words) != 1 or shutil.which(words[0]):
        return tuple(words)
    try:
        return tuple(shlex.split(words[0]))
    except ValueError as fault:
        refuse(f"Cannot split {words[0]} into words: {str(fault).lower()}. Repeat the flag for each word.")


def _arguments(text: str | None) -> dict[str, object]:
    try:
        arguments = plain_json(text or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        refuse("""--args must be a JSON object, as in --args '{"path": "."}'.""")
    return arguments


def _variable(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        refuse("--env takes NAME, to pass on one of your variables, or NAME=VALUE.")
    if not has_value and name not in os.environ:
        refuse(f"--env {name}: there is no such variable to pass on. Set it, or write {name}=VALUE.")
    return name, value if has_value else os.environ[name]


def _key(variable: str) -> str:
    if not re.fullmatch(r"[!-~]+", key := os.environ.get(variable, "").strip()):
        refuse("--key-variable must name an environment variable that holds the key, and nothing else.")
    return key


def _bind(text: str) -> Bind:
    if not (parts := re.fullmatch(r"([^:]+):(/[^:]+)(?::(ro|rw))?", text)):
        refuse("--bind takes SRC:DST, where DST is an absolute path. It is read-only unless :rw follows.")
    source = Path(parts[1]).expanduser().absolute()
    if not source.exists():
        refuse(f"--bind: {source} does not exist.")
    return Bind(str(source), parts[2], parts[3] == "rw")


def check_address(flag: str, url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in url
    except ValueError:
        usable = False
    if not (usable and re.fullmatch(r"[!-~]+", url)):
        refuse(f"{flag} must be an http or https address, with no user or password in it.")


def _url_secrets(url: str) -> list[str]:
    check_address("--url", url)
    parts = urlsplit(url)
    words = [*parts.path.split("/"), *(value for _, value in parse_qsl(parts.query))]
    return [word for word in words if len(word) >= _SHORTEST_KEY_IN_A_PATH]
