"""macOS's `F_FULLFSYNC` is a stand-in here."""

import fcntl
import os
from unittest.mock import Mock

import pytest

from arena_server.disk import flush_path


@pytest.mark.parametrize(("refusal", "fsyncs"), [(None, 0), (OSError("Not supported"), 1)])
def test_macos_flushes_the_drives_cache_where_the_file_system_can(tmp_path, monkeypatch, refusal, fsyncs):
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full := Mock(side_effect=refusal))
    monkeypatch.setattr(os, "fsync", plain := Mock())
    flush_path(tmp_path)
    assert (full.call_args.args[1], plain.call_count) == (51, fsyncs)
