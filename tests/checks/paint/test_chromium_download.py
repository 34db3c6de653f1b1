"""Playwright's real installer, against a local stand-in for its download site."""

import io
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from arena_server.audit.browser import chromium, require_browser
from arena_server.checks.paint.chromium_download import download
from arena_server.errors import ArenaError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The stand-in's archive has the layout for Linux")

LACKS_A_LIBRARY = "#!/bin/sh\necho 'chrome: error while loading shared libraries: libnss3.so: not found' >&2; exit 127"


def refusal():
    with pytest.raises(ArenaError) as raised, chromium():
        pass
    return raised.value.message


@pytest.fixture
def site(tmp_path, monkeypatch):
    """On a machine with no Chromium. It notes what an audit is told during each request."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name in ("chrome-linux64/chrome", "chrome-linux-arm64/chrome", "ffmpeg-linux"):
            packed.writestr(name, LACKS_A_LIBRARY)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.refusals = server.refusals or [refusal()]
            self.send_response(200)
            self.send_header("Content-Length", str(len(archive.getvalue())))
            self.end_headers()
            self.wfile.write(archive.getvalue())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.refusals = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        for name in ("PLAYWRIGHT_DOWNLOAD_HOST", "PLAYWRIGHT_CHROMIUM_DOWNLOAD_HOST"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("arena_server.checks.paint.chromium._COMMANDS", ())
        monkeypatch.delenv("ARENA_CHROMIUM", raising=False)
        for module in ("chromium", "chromium_download"):
            monkeypatch.setattr(f"arena_server.checks.paint.{module}.download_folder", lambda: tmp_path / "chromium")
        yield server
        server.shutdown()


def test_a_machine_with_no_chromium_gets_one_and_an_audit_says_how_far_that_is(site, tmp_path, monkeypatch, capsys):
    assert "Put it on PATH" in refusal()
    with monkeypatch.context() as offline:
        offline.setattr("arena_server.checks.paint.chromium_download._INSTALL", ["false"])
        download()
    assert "could not be downloaded" in capsys.readouterr().out
    assert "Its download failed" in refusal()

    download()
    assert "Chromium is ready" in capsys.readouterr().out
    assert "still being downloaded" in site.refusals[0]
    assert require_browser().startswith(str(tmp_path))
    assert "this system lacks libnss3.so" in refusal()

    download()
    assert capsys.readouterr().out == ""


def test_nothing_is_downloaded_if_the_setting_names_a_browser(site, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CHROMIUM", "none")
    download()
    assert (site.refusals, list(tmp_path.iterdir())) == ([], [])
