"""Finds the operator's adapter. Only the command line uses this: loading one runs its code."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from arena_server.audit.sdk import Adapter, Plan
from arena_server.errors import ArenaError

ENTRY_POINTS = "arena.audit_adapters"


@contextmanager
def _adapters_fault(doing: str) -> Iterator[None]:
    try:
        yield
    except ArenaError:
        raise
    except (Exception, SystemExit) as error:  # Left to escape, it would exit with 1, which means `fail`, or with 0.
        raise ArenaError("invalid_arguments", f"Cannot {doing}. {type(error).__name__}: {error}") from None


def load_adapter(name: str) -> Adapter:
    """`file.py:Name`, `module:Name` or an entry point's name. A class or a function is called, with no arguments."""
    with _adapters_fault(f"load the adapter {name}"):
        found = _resolve(name)
        adapter: Adapter = found() if isinstance(found, type) or not hasattr(found, "plan") else found
    if missing := [method for method in ("plan", "release", "launch") if not callable(getattr(adapter, method, None))]:
        raise ArenaError("invalid_arguments", f"{name} is not an adapter: it has no {' or '.join(missing)} method.")
    return adapter


def plan_and_release(adapter: Adapter) -> tuple[Plan, str]:
    with _adapters_fault("get the adapter's plan and release"):
        plan, release = adapter.plan(), adapter.release()
    if not isinstance(plan, Plan):
        raise ArenaError("invalid_arguments", "The adapter's plan() must return an arena_server.audit.sdk.Plan.")
    if not isinstance(release, str) or not re.fullmatch(r"[0-9a-f]{64}", release):
        raise ArenaError("invalid_arguments", "The adapter's release() must return a SHA-256 in hex: see digest_files.")
    return plan, release


def _resolve(name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    if source:
        return getattr(
            _from_file(Path(source)) if source.endswith(".py") else importlib.import_module(source), attribute
        )
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        forms = (
            f"file.py:Name, module:Name, or one that is installed ({', '.join(sorted(installed.names)) or 'none is'})"
        )
        raise ArenaError("not_found", f'There is no adapter "{name}". Give {forms}.')
    return installed[name].load()


def _from_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"arena_adapter_{path.stem}", path.resolve())
    assert spec is not None
    assert spec.loader is not None
    sys.path.append(str(path.resolve().parent))  # So that it can import the files beside it.
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
