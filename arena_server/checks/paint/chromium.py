"""Finds a Chromium that is already installed, and says how to start it quietly."""

import os
import shutil
import sys
from pathlib import Path

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MACOS_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_DOWNLOADED = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*")

# Each new profile would draw an address bar's pop-ups in processes of their own, for a quarter of a run's CPU time.
# Each would also start a spare renderer that it seldom uses.
# The flag replaces Playwright's, so the features that it turns off to keep a run quiet and steady follow.
_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsUpgrades,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch"
)
QUIET_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-quic",
    "--disable-sync",
    "--no-pings",
    f"--disable-features={_FEATURES_OFF}",
)


def download_folder() -> Path:
    """Inside the virtual environment, so that it needs no root and is removed with the rest."""
    return Path(sys.prefix, "chromium")


def find_chromium() -> str | None:
    """ARENA_CHROMIUM, a path or a command, is final: a wrong one gives None rather than some other browser."""
    if chosen := os.environ.get("ARENA_CHROMIUM"):
        return shutil.which(str(Path(chosen).expanduser()))
    bundles = [
        str(Path(folder).expanduser() / f"{app}.app/Contents/MacOS/{app}")
        for folder in ("/Applications", "~/Applications")
        for app in _MACOS_APPS
    ]
    whole = [mark.parent for mark in download_folder().glob("chromium-*/INSTALLATION_COMPLETE")]
    downloaded = [str(path) for folder in whole for pattern in _DOWNLOADED for path in folder.glob(pattern)]
    return next(filter(None, map(shutil.which, [*_COMMANDS, *bundles, *downloaded])), None)
