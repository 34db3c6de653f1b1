"""Downloads Playwright's Chromium for a machine that has none. `make run` starts this beside the server."""

import fcntl
import os
import signal
import subprocess
import sys
from importlib.util import find_spec

from arena_server.checks.paint.chromium import download_folder, find_chromium

_LOG = "download.log"  # It is locked for as long as the download lasts.
_INSTALL = (sys.executable, "-m", "playwright", "install", "--no-shell", "chromium")


def download() -> None:
    if os.environ.get("ARENA_CHROMIUM") or find_chromium() or not find_spec("playwright"):
        return
    folder = download_folder()
    folder.mkdir(exist_ok=True)
    with (folder / _LOG).open("a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        log.truncate(0)
        print(f"Audits need Chromium, so it is being downloaded into {folder}. The rest works meanwhile.", flush=True)
        subprocess.run(_INSTALL, env=os.environ | {"PLAYWRIGHT_BROWSERS_PATH": str(folder)}, stdout=log, stderr=log)
    failure = f"Chromium could not be downloaded, so audits cannot run. {log.name} says why."
    print("Chromium is ready." if find_chromium() else failure)


def why_no_chromium() -> str:
    """Visitors read this, so it has no path."""
    try:
        with (download_folder() / _LOG).open() as log:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return "It is still being downloaded, and audits will work as soon as it is here."
    except OSError:
        return "Put it on PATH, or set ARENA_CHROMIUM."
    return "Its download failed. Try `make run` again, or put it on PATH, or set ARENA_CHROMIUM."


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell makes a background command ignore Ctrl-C.
    download()
