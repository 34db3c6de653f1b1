"""Getting a file onto the disk."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path


def flush(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's cache, where a power cut loses it."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Network file systems do not have it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def flush_path(path: Path) -> None:
    """Flush a folder to keep the names in it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)
