"""docs/deploy's recipe at work: the unit's command behind a real nginx, with TLS from a test CA.

Only names, addresses, ports and paths are changed. systemd itself does not run the unit.
"""

import base64
import hashlib
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx2 as httpx

from tests.support.server import ARENA, OPERATOR_TOKEN, Server, eventually, free_port

RECIPE = Path(__file__).parents[2] / "docs" / "deploy"
NAME = "arena.test"

# Debian's own has the same two logs, with the format that quotes each request.
_MAIN = """
daemon off; master_process off; pid nginx.pid; error_log logs/main-error.log info;
events {}
http {
    access_log logs/main-access.log combined;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; scgi_temp_path scgi; uwsgi_temp_path uwsgi;
    include arena.conf;
}
"""


def _filled_in(name, changes):
    text = (RECIPE / name).read_text()
    for old, new in changes.items():
        assert old in text, old
        text = text.replace(old, str(new))
    return text


def _make_certificates(folder):
    """Returns the hash of the server's key, by which Chromium is told to trust it."""

    def openssl(words):
        return subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True).stdout

    new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    openssl(f"{new} -subj /CN=test-ca -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem")
    openssl(
        f"{new} -subj /CN={NAME} -addext subjectAltName=DNS:{NAME} -addext basicConstraints=CA:FALSE "
        "-CA ca.pem -CAkey ca.key -keyout privkey.pem -out fullchain.pem"
    )
    return base64.b64encode(hashlib.sha256(openssl("pkey -in privkey.pem -pubout -outform DER")).digest()).decode()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Deployment(Server):
    """As a Server, with every client going through nginx."""

    def __init__(self, folder, options):
        self.folder, self.data, self.logs = folder, folder / "data", folder / "logs"
        self.log, self.database_url, self._clients = self.logs / "server.log", f"sqlite:///{self.data}/arena.db", []
        self.logs.mkdir()
        self.port, self.tls_port, self.plain_port = free_port(), free_port(), free_port()
        self.url = f"https://{NAME}:{self.tls_port}"
        self.key_hash = _make_certificates(folder)
        self.tls = ssl.create_default_context(cafile=folder / "ca.pem")
        # websockets' threaded client can lose its first write while it reads TLS 1.3's session tickets.
        self.socket_tls = ssl.create_default_context(cafile=folder / "ca.pem")
        self.socket_tls.maximum_version = ssl.TLSVersion.TLSv1_2
        (folder / "operator-token").write_text(OPERATOR_TOKEN + "\n")
        paths = {"/opt/arena/bin/arena": ARENA, "/var/lib/arena": self.data, "https://arena.example": self.url}
        self.unit = folder / "arena.service"
        self.unit.write_text(_filled_in("arena.service", {"--port 8000": f"--port {self.port}", **paths}))
        line = re.search(r"^ExecStart=(.*)", self.unit.read_text().replace("\\\n", " "), re.MULTILINE)[1]
        line = line.replace("${CREDENTIALS_DIRECTORY}", str(folder)).replace("$ARENA_OPTIONS", options)
        self._command = shlex.split(line)
        self.start()

    def start(self):
        with self.log.open("a") as log:
            variables = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
            self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=log, text=True, env=variables)
        assert self.url in self.process.stdout.readline(), self.log.read_text()

    def client(self, address="127.0.0.1", **options):
        transport = httpx.HTTPTransport(verify=self.tls, local_address=address)
        self._clients.append(httpx.Client(base_url=self.url, timeout=90, transport=transport, **options))
        return self._clients[-1]

    @contextmanager
    def nginx(self):
        program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
        assert program, "These tests need nginx on PATH"
        changes = {
            "127.0.0.1:8000": f"127.0.0.1:{self.port}",
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "listen 443": f"listen 127.0.0.1:{self.tls_port}",
            "[::]:80": f"unix:{self.folder}/80",
            "[::]:443": f"unix:{self.folder}/443",
            "/etc/letsencrypt/live/arena.example": self.folder,
            "/var/log/nginx": self.logs,
            "https://arena.example": self.url,
            "arena.example": NAME,
        }
        (self.folder / "arena.conf").write_text(_filled_in("nginx.conf", changes))
        (self.folder / "nginx.conf").write_text(_MAIN)
        command = [program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        with (self.logs / "stderr.log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
            try:
                eventually(lambda: process.poll() is not None or is_listening(self.tls_port))
                assert process.poll() is None, self.all_logs()
                yield
            finally:
                process.terminate()

    def all_logs(self):
        return "".join(path.read_text() for path in self.logs.iterdir())


@contextmanager
def deployed(folder, options=""):
    resolve = socket.getaddrinfo

    def with_our_name(host, *arguments, **named):
        return resolve("127.0.0.1" if host in (NAME, NAME.encode()) else host, *arguments, **named)

    with patch("socket.getaddrinfo", with_our_name), Deployment(folder, options) as site, site.nginx():
        yield site
