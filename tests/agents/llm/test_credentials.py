"""Where a key may go, and where it may not. All against stand-ins."""

import datetime
import ipaddress
import ssl
from base64 import b64encode

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from arena_server import limits
from arena_server.agents.llm import http
from tests.support.models import KEY, StandIn, fails, plays, says


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(player, stand_in, log, status):
    with StandIn() as elsewhere:
        stand_in.otherwise = fails(status, headers={"Location": elsewhere.origin + "/api/chat"})
        assert player.decide().fallback is True
    assert (len(stand_in.requests), elsewhere.requests) == (1, [])
    assert "final address" in log.text


def test_a_key_in_a_rationale_is_hidden(player, stand_in):
    escaped = "".join(f"\\u{ord(character):04x}" for character in KEY)
    stand_in.script = [
        plays(rationale=f"You sent {KEY}."),
        says(f'{{"action": "bet", "rationale": "{escaped}"}}'),
        plays(rationale=f"{KEY[:5]}\0{KEY[5:]}"),
        plays(rationale="x" * (limits.RATIONALE_CHARS - 8) + KEY),
    ]
    rationales = [player.decide().rationale.lstrip("x") for _ in range(4)]
    assert rationales == ["You sent [hidden].", "[hidden]", "[hidden]", "[hidden]"]


def test_credentials_in_a_url_are_sent_and_never_shown(player, stand_in, log):
    url = stand_in.url(player.provider).replace("//", "//ann:open%2Fsesame@") + "?key=query%2Bsecret"
    basic = b64encode(b"ann:open/sesame").decode()
    secrets = ["open/sesame", "open%2Fsesame", "query+secret", "query%2Bsecret", basic]
    stand_in.script = [plays(rationale=" ".join(secrets)), fails(401)]
    decisions = [player.decide(url=url, key=None) for _ in range(2)]

    assert stand_in.requests[0].headers["Authorization"] == f"Basic {basic}"
    assert stand_in.requests[0].path.endswith("?key=query%2Bsecret")
    assert [decision.fallback for decision in decisions] == [False, True]
    assert stand_in.origin in log.text
    assert not any(secret in f"{log.text} {decisions}" for secret in secrets)


def test_a_proxy_is_used_except_for_this_machine(player, stand_in, monkeypatch):
    with StandIn() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "unused.invalid")
        player.decide()
        assert (len(stand_in.requests), len(proxy.requests)) == (1, 0)
        assert http._proxy("http", "models.invalid") == proxy.origin
        assert http._proxy("http", "unused.invalid") is None


@pytest.fixture
def certificate(tmp_path):
    """Self-signed, for loopback, with its private key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=stand-in")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    addresses = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(addresses, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "stand-in.pem").write_bytes(signed.public_bytes(pem) + private)
    yield tmp_path / "stand-in.pem"
    http._tls.cache_clear()


def test_the_key_goes_over_tls_only_to_a_trusted_endpoint(player, certificate, log, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with StandIn(tls) as secure:
        refused = player.decide(url=secure.url(player.provider))
        assert (refused.fallback, refused.retries, secure.requests) == (True, 0, [])
        assert "SSL_CERT_FILE" in log.text

        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        http._tls.cache_clear()
        assert player.decide(url=secure.url(player.provider)).fallback is False
        assert secure.requests[0].key == KEY
