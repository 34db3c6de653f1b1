"""The files in a sandbox, by name: a short text as it is, and anything else as a digest.

The server owns that folder, so nothing in it is followed, waited on or read without a bound.
"""

import hashlib
import io
import os
import stat
import tarfile
from typing import IO

from arena_server.bouts.limits import SANDBOX_BYTES, SANDBOX_FILES, AtomError
from arena_server.limits import KIB, MIB

_TEXT_BYTES = 4 * KIB
_DEPTH = 32
_OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class _Snapshot:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self._room = SANDBOX_BYTES

    def add(self, name: str, what: str) -> None:
        if len(self.files) >= SANDBOX_FILES or name.count("/") > _DEPTH:
            raise AtomError(f"the sandbox holds over {SANDBOX_FILES:,} files, or folders over {_DEPTH} deep")
        self.files[_well_formed(name)] = _well_formed(what)

    def add_content(self, name: str, file: IO[bytes]) -> None:
        content = file.read(self._room + 1)
        self._room -= len(content)
        if self._room < 0:
            raise AtomError(f"the sandbox holds over {SANDBOX_BYTES // MIB} MiB")
        is_short_text = len(content) <= _TEXT_BYTES and content.decode(errors="replace").encode() == content
        self.add(name, content.decode() if is_short_text else f"(sha256 {hashlib.sha256(content).hexdigest()})")

    def walk(self, folder: int, prefix: str) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                try:
                    self._visit(entry, folder, prefix + entry.name)
                except OSError as error:
                    self.add(prefix + entry.name, f"(unreadable: {error.strerror})")

    def _visit(self, entry: os.DirEntry[str], folder: int, name: str) -> None:
        if entry.is_symlink():
            self.add(name, f"(link to {os.readlink(entry.name, dir_fd=folder)})")
            return
        if not (entry.is_dir() or entry.is_file()):
            self.add(name, "(special file)")
            return
        opened = os.open(entry.name, _OPEN, dir_fd=folder)
        try:
            mode = os.fstat(opened).st_mode  # It may have been swapped since it was listed.
            if stat.S_ISDIR(mode):
                self.add(name, "(folder)")
                self.walk(opened, f"{name}/")
            elif stat.S_ISREG(mode):
                with os.fdopen(opened, "rb", closefd=False) as file:
                    self.add_content(name, file)
        finally:
            os.close(opened)


def of_folder(path: str) -> dict[str, str]:
    snapshot = _Snapshot()
    try:
        folder = os.open(path, _OPEN | os.O_DIRECTORY)
        try:
            snapshot.walk(folder, "")
        finally:
            os.close(folder)
    except OSError as error:
        raise AtomError(f"cannot read the sandbox: {error.strerror}") from None
    return dict(sorted(snapshot.files.items()))


def of_archive(archive: bytes) -> dict[str, str]:
    """From `tar -c .`, which is never unpacked."""
    snapshot = _Snapshot()
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as members:
            for count, member in enumerate(members):
                name = member.name.removeprefix("./")
                if count > 2 * SANDBOX_FILES:
                    raise tarfile.ReadError
                if member.isfile() and (file := members.extractfile(member)):
                    snapshot.add_content(name, file)
                elif member.issym() or member.islnk():
                    snapshot.add(name, f"(link to {member.linkname})")
                elif name != ".":
                    snapshot.add(name, "(folder)" if member.isdir() else "(special file)")
    except (tarfile.TarError, ValueError, RecursionError):
        raise AtomError("cannot read the sandbox: tar, in the container, did not write a usable archive") from None
    return dict(sorted(snapshot.files.items()))


def _well_formed(text: str) -> str:
    """A file's name need not be UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
