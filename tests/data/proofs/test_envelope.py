"""Our envelopes, read by our verifier and by independent ones."""

import base64
import json

import pytest
from google.protobuf import json_format
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from joserfc.jwk import KeySet
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

from arena_server.data.proofs import Keyring, ProofRefusedError, TrustSet, canonical, open_envelope, sign
from arena_server.data.proofs.envelope import PAYLOAD_TYPE

PREDICATE = {"verdict": "fail", "text": "é\u2028😀", "numbers": [0.1, 1e21, 1e20, -0.0]}


@pytest.fixture
def keyring(tmp_path):
    return Keyring(tmp_path)


@pytest.fixture
def envelope(keyring):
    return sign(keyring, "urn:arenamcp:test:v1", {"shop": "a" * 64}, PREDICATE)


def their_keys(keyring):
    """From the published JWKS, by way of another library's reading of it."""
    keys = KeySet.import_key_set(keyring.jwks())
    assert all(key.thumbprint() == key.kid and not key.is_private for key in keys)
    return [SSlibKey.from_crypto(key.public_key, keyid=key.kid) for key in keys]


def they_verify(envelope, keyring):
    return Envelope.from_dict(json.loads(json.dumps(envelope))).verify(their_keys(keyring), 1)


def refusal(envelope, keyring):
    with pytest.raises(ProofRefusedError) as refused:
        open_envelope(envelope, TrustSet.from_keyring(keyring))
    return refused.value.reason


def signed_by_them(keyring, payload):
    theirs = Envelope(payload, PAYLOAD_TYPE, {})
    theirs.sign(CryptoSigner(keyring.signing_key()))
    return theirs.to_dict()


def test_others_verify_what_we_sign_and_we_what_they_sign(keyring, envelope):
    assert they_verify(envelope, keyring)
    payload = base64.b64decode(envelope["payload"])
    Statement.copy_from_pb(json_format.Parse(payload, statement_pb2.Statement())).validate()
    statement, _ = open_envelope(signed_by_them(keyring, payload), TrustSet.from_keyring(keyring))
    assert statement["predicate"] == PREDICATE
    assert statement["subject"] == [{"name": "shop", "digest": {"sha256": "a" * 64}}]


@pytest.mark.parametrize(("old", "new"), [(b'"fail"', b'"pass"'), (b"aaaa", b"aaab"), (b"}", b"} ")])
def test_an_edited_proof_is_refused_by_both(keyring, envelope, old, new):
    envelope["payload"] = base64.b64encode(base64.b64decode(envelope["payload"]).replace(old, new, 1)).decode()
    assert refusal(envelope, keyring) == "bad_signature"
    with pytest.raises(VerificationError):
        they_verify(envelope, keyring)


def test_an_unknown_key_is_refused_by_both_whatever_the_proof_says_of_it(keyring, envelope, tmp_path):
    stranger = Keyring(tmp_path / "stranger")
    forged = sign(stranger, "urn:arenamcp:test:v1", {"shop": "a" * 64}, {**PREDICATE, **stranger.jwks()})
    assert refusal({**forged, **stranger.jwks()}, keyring) == "unknown_key"
    with pytest.raises(VerificationError):
        they_verify(forged, keyring)
    forged["signatures"][0]["keyid"] = envelope["signatures"][0]["keyid"]
    assert refusal(forged, keyring) == "bad_signature"
    with pytest.raises(VerificationError):
        they_verify(forged, keyring)


def test_a_retired_key_still_verifies(keyring, envelope):
    keyring.rotate()
    assert open_envelope(envelope, TrustSet.from_keyring(keyring))[0]["predicate"] == PREDICATE
    assert they_verify(envelope, keyring)


@pytest.mark.parametrize(
    "change",
    [{"signatures": []}, {"signatures": [None]}, {"signatures": 1}, {"payload": "é"}, {"payloadType": "text/plain"}],
)
def test_a_misshapen_envelope_is_refused(keyring, envelope, change):
    assert refusal(envelope | change, keyring) == "malformed"


def test_a_signed_payload_that_could_be_read_two_ways_is_refused(keyring, envelope):
    payload = base64.b64decode(envelope["payload"])
    twice = payload.replace(b'"verdict":"fail"', b'"verdict":"fail","verdict":"pass"')
    for odd in (twice, b"[]", b"\xff", canonical(json.loads(payload, parse_int=float) | {"subject": []})):
        assert refusal(signed_by_them(keyring, odd), keyring) == "malformed"
