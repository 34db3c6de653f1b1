"""A policy from a file or an address that the operator gives."""

import importlib.util
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.policies.python import loaded_files
from arena_server.agents.policies.turns import ForfeitError
from arena_server.engine.source.loading import read_source
from arena_server.errors import ArenaError, os_errors_as

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


def is_policy_file(word: str) -> bool:
    return word.lower().endswith((".py", ".js"))


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        rule = "1 to 40 letters, digits, - and _, starting with a letter or a digit"
        raise ArenaError("invalid_arguments", f"A policy's name must be {rule}.")
    return name


def read_policy(place: str, name: str | None = None, python: str | None = None, **settings: Any) -> PolicyCode:
    """A Python file is loaded once here. `settings` are further fields of `PolicyCode`."""
    if python and not place.lower().endswith(".py"):
        raise ArenaError("invalid_arguments", "--python is only for a policy that is a .py file.")
    if place.lower().startswith(("http://", "https://")):
        return PolicyCode(str(name), "url", _checked_url(place), **settings)
    if not is_policy_file(place):
        raise ArenaError("invalid_arguments", f"{place} is neither a .py file, a .js file nor an http(s) address.")
    path = Path(place).expanduser().absolute()
    name = name or re.sub(r"[^A-Za-z0-9_-]", "_", path.stem)[:40]
    if path.suffix.lower() == ".js":
        return PolicyCode(name, "javascript", read_source(path), **settings)
    path = path.resolve()
    code = PolicyCode(name, "python", _python_source(path), path=str(path), python=_interpreter(python), **settings)
    try:
        return replace(code, files=loaded_files(code))
    except ForfeitError as error:
        raise ArenaError("checks_failed", f"{place} does not load: it {error}.") from None


def _checked_url(url: str) -> str:
    try:
        if urlsplit(url).hostname and urlsplit(url).port != 0 and url.isprintable() and " " not in url:
            return url
    except ValueError:
        pass
    raise ArenaError("invalid_arguments", "That address has no host, a bad port or a space in it.")


def _python_source(path: Path) -> str:
    with os_errors_as("not_found", f"Cannot read {path}"):
        data = path.read_bytes()
    try:
        return importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError):
        raise ArenaError("invalid_arguments", f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _interpreter(python: str | None) -> str:
    """Links are not followed, since a virtual environment's python is one."""
    if python is None:
        return ""
    if found := shutil.which(Path(python).expanduser() if "/" in python else python):
        return str(Path(found).absolute())
    raise ArenaError("not_found", f"--python {python} is no program. Give an interpreter, such as .venv/bin/python.")
