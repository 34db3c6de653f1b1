"""Nothing that is public is removed or narrowed, and nothing is public without being in the snapshot."""

import pytest

from arena_server.server.tools import TOOLS
from tests.promises.surface import snapshot
from tests.promises.surface.compare import breaks, growth
from tests.promises.surface.parts import PARTS

_SLOW = ("pytorch", "authoring_replies", "command_replies")
_PARTS = [pytest.param(name, marks=[pytest.mark.slow] * (name in _SLOW)) for name in PARTS]


@pytest.fixture(scope="module", params=_PARTS)
def then_and_now(request, server):
    return snapshot.read(request.param), PARTS[request.param](server)


def test_nothing_is_removed_or_narrowed(then_and_now):
    broken = list(breaks(*then_and_now))
    assert not broken, "\n".join([*broken, "Programs rely on these. Keep the old form beside the new."])


def test_all_that_is_public_is_in_the_snapshot(then_and_now):
    grown = growth(*then_and_now)
    assert not grown, "\n".join([*grown, "If these are meant to be public, run: python -m tests.promises.extend"])


def test_every_part_of_the_snapshot_is_still_read():
    assert {file.stem for file in snapshot.FOLDER.iterdir()} == set(PARTS)


def test_every_tools_reply_is_in_the_snapshot():
    promised = {name for part in PARTS for name in snapshot.read(part)}
    assert [name for name in TOOLS if f"reply of {name}" not in promised] == [], "Call it in surface/replies.py."
