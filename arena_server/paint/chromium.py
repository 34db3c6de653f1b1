"""Finds a Chromium that is already installed."""

import os
import shutil
from pathlib import Path

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MACOS_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")


def find_chromium() -> str | None:
    """ARENA_CHROMIUM, a path or a command, is final: a wrong one gives None rather than some other browser."""
    if chosen := os.environ.get("ARENA_CHROMIUM"):
        return shutil.which(str(Path(chosen).expanduser()))
    bundles = [
        str(Path(folder).expanduser() / f"{app}.app/Contents/MacOS/{app}")
        for folder in ("/Applications", "~/Applications")
        for app in _MACOS_APPS
    ]
    return next(filter(None, map(shutil.which, [*_COMMANDS, *bundles])), None)
