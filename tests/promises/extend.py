"""Adds what has become public to the snapshot, and never drops anything: python -m tests.promises.extend"""

import tempfile

from tests.promises.surface import snapshot
from tests.promises.surface.parts import PARTS
from tests.support.server import Server

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data, Server(data) as server:
        snapshot.extend({name: read(server) for name, read in PARTS.items()})
    print(f"{snapshot.FOLDER} is up to date. Read its diff: all of it is promised for good.")
