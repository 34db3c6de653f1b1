"""A real PostgreSQL of the tests' own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from tests.support.server import eventually


def programs():
    """Debian keeps the server's programs off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self):
        assert programs(), "PostgreSQL is not installed. `make test` installs it."
        self._folder = tempfile.TemporaryDirectory(prefix="arena-postgres-")
        self._numbers = count()
        self._options = {"cwd": self._folder.name, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # It refuses to run as root.
            self._options["user"] = "nobody"
            shutil.chown(self._folder.name, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        settings = ["--auth=trust", "--username=arena", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([programs() / "initdb", *settings, "data"], check=True, **self._options)
        self.start()

    def start(self):
        command = [programs() / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._process = subprocess.Popen(command, **self._options)
        eventually(self._answers)

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def close(self):
        self.stop()
        self._folder.cleanup()

    def new_database(self):
        name = f"arena{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://arena:not-for-logs@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True
