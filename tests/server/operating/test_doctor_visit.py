"""A real server behind a real nginx, set up well and then with one mistake at a time."""

import ipaddress
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from arena_server.server.operating.doctor import visit
from tests.support.server import Server, eventually, free_port

NGINX = shutil.which("nginx") or "/usr/sbin/nginx"
PROXY = """
    proxy_pass http://127.0.0.1:SERVER;
    proxy_http_version 1.1;
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $remote_addr;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection $http_connection;
"""


def certify(file, days=90, name="127.0.0.1"):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string("CN=test")
    certificate = x509.CertificateBuilder(
        subject, subject, key.public_key(), 1, now - timedelta(days=9), now + timedelta(days=days)
    ).add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(name))]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem) + private)


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture(scope="module")
def behind(tmp_path_factory, port):
    listens = free_port()
    with Server(tmp_path_factory.mktemp("behind"), "--public-url", f"https://127.0.0.1:{port}", port=listens):
        yield listens


@pytest.fixture
def visited(tmp_path, monkeypatch, port, behind):
    """What is not ok, and all that was said."""
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))

    def through(location=PROXY, scheme="https", listen="ssl", **certificate):
        certify(tmp_path / "site.pem", **certificate)
        with nginx(tmp_path, port, listen, location.replace("SERVER", str(behind))):
            lines = list(visit.check(f"{scheme}://127.0.0.1:{port}"))
        assert not re.search(r"[\w-]{20}", str(lines).replace("client_max_body_size", ""))  # As any key would be.
        return {line.check: line.status for line in lines if line.status != "ok"}, str(lines)

    return through


@contextmanager
def nginx(folder, port, listen, location):
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ {paths} access_log off; server {{
            listen 127.0.0.1:{port} {listen}; ssl_certificate site.pem; ssl_certificate_key site.pem;
            location / {{ {location} }}
        }} }}""")
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])

    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(listens)
        yield
    finally:
        process.kill()
        process.wait()


def test_a_sound_proxy_passes_every_line(visited):
    wrong, said = visited()
    assert wrong == {}
    assert re.findall(r"check='(\w+)'", said) == ["tls", "server", "host", "cookie", "websocket", "mcp", "tools"]


def without(*words):
    return "\n".join(line for line in PROXY.splitlines() if not any(word in line for word in words))


MISTAKES = {
    "no Host": ({"location": without("Host")}, "host", "Host $http_host"),
    "no headers": ({"location": without("Host", "Forwarded")}, "host", "Host $http_host"),
    "no port": ({"location": PROXY.replace("$http_host", "$host")}, "host", "Host $http_host"),
    "no upgrade": ({"location": without("Upgrade")}, "websocket", "Upgrade $http_upgrade"),
    "socket moved": ({"location": PROXY + "location /api/page { return 301 /; }"}, "websocket", "redirected"),
    "cookie out": ({"location": PROXY + "proxy_hide_header Set-Cookie;"}, "cookie", "Set-Cookie"),
    "cookie in": ({"location": PROXY + 'proxy_set_header Cookie "";'}, "websocket", "Cookie header"),
    "cookie flags": ({"location": PROXY + "proxy_cookie_flags ~ nosecure nohttponly;"}, "cookie", "HttpOnly, Secure"),
    "no key": ({"location": PROXY + 'proxy_set_header Authorization "";'}, "tools", "Authorization"),
    "small bodies": ({"location": PROXY + "client_max_body_size 64k;"}, "tools", "client_max_body_size"),
    "no mcp": ({"location": PROXY + "location /mcp { return 404; }"}, "mcp", "every path"),
    "no post": ({"location": PROXY + "limit_except GET { deny all; }"}, "server", "every path and method"),
    "server down": ({"location": PROXY.replace("SERVER", str(free_port()))}, "server", "Start the server"),
    "other site": ({"location": "return 200 Welcome;"}, "server", "That is not the server"),
    "redirect": ({"location": "return 301 /elsewhere;"}, "server", "redirect"),
    "log-in": ({"location": "return 401;"}, "server", "log-in"),
    "hangs up": ({"location": "return 444;"}, "server", "no answer"),
    "http url": ({"scheme": "http", "listen": ""}, "host", "--public-url http://"),
    "no tls": ({"listen": ""}, "tls", "plain HTTP"),
    "expired": ({"days": -1}, "tls", "expired"),
    "other name": ({"name": "127.0.0.2"}, "tls", "mismatch"),
}


@pytest.mark.sweep("no Host", "no upgrade")
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(visited, mistake):
    setup, check, advice = MISTAKES[mistake]
    wrong, said = visited(**setup)
    assert wrong == {check: "fail"}
    assert advice in said


@pytest.mark.slow
def test_a_certificate_that_ends_soon_is_a_warning(visited):
    assert visited(days=3)[0] == {"tls": "warn"}


def test_a_closed_port_is_named():
    assert [(line.check, line.status) for line in visit.check(f"http://127.0.0.1:{free_port()}")] == [
        ("server", "fail")
    ]
