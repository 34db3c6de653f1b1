import sys

import pytest

from arena_server.engine.games.foreign.game import workers
from arena_server.engine.processes.service import ServiceError
from tests.engine.games.foreign.support import load, positions


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_library_worker_cannot_start_a_process():
    assert workers(filtered=False).call("subprocess:call", ["true"], seconds=60) == 0
    with pytest.raises(ServiceError, match="raised OSError"):
        workers().call("subprocess:call", ["true"], seconds=60)


def test_bridge_is_still_scored():
    assert list(positions(load("openspiel:bridge")))[-1].terminal
