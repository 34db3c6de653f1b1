import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena_server.data.proofs import Keyring, TrustSet
from arena_server.errors import ArenaError
from tests.audit.support import command, command_json


def test_make_list_and_rotate(tmp_path):
    def keys(verb):
        return command_json("keys", verb, "--data", tmp_path)

    assert keys("list")[1]["error"]["code"] == "not_found"
    (first,) = keys("make")[1]["keys"]
    assert keys("make") == keys("list") == (0, {"keys": [first]})
    file = Keyring(tmp_path).path
    old_secret = json.loads(file.read_text())["keys"][0]["d"]
    new, old = keys("rotate")[1]["keys"]
    assert (new["status"], old["status"], old["kid"]) == ("active", "retired", first["kid"])
    assert "d" not in new | old | first
    assert old_secret not in file.read_text()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, *file.parent.iterdir())] == [0o700, 0o600]
    assert f"{old['kid']}  retired" in command("keys", "list", "--data", tmp_path).stdout


def test_racing_first_uses_agree_and_racing_rotations_lose_no_key(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: Keyring(tmp_path).jwks()["keys"][0]["kid"], range(8)))) == 1
        list(threads.map(lambda _: Keyring(tmp_path).rotate(), range(8)))
    assert [key["status"] for key in Keyring(tmp_path).jwks()["keys"]] == ["active"] + ["retired"] * 8


@pytest.mark.parametrize(("mode", "text", "advice"), [(0o640, None, "chmod 600"), (0o600, '{"keys": []}', "damaged")])
def test_an_exposed_or_damaged_key_file_is_neither_used_nor_replaced(tmp_path, mode, text, advice):
    (keyring := Keyring(tmp_path)).jwks()
    keyring.path.write_text(text := text or keyring.path.read_text())
    keyring.path.chmod(mode)
    for use in (keyring.signing_key, keyring.rotate):
        with pytest.raises(ArenaError, match=advice):
            use()
    assert keyring.path.read_text() == text


def test_a_running_server_publishes_its_keys_and_follows_a_rotation(server):
    before = TrustSet.load(server.url).keys.keys()
    fresh = Keyring(server.data).rotate()["kid"]
    assert TrustSet.load(f"{server.url}/.well-known/arena-signing-keys.json").keys.keys() == before | {fresh}
    assert '"d"' not in server.client().get("/.well-known/arena-signing-keys.json").text
    for path, problem in (("/healthz", "not a JWKS"), ("/nowhere", "answered 404")):
        with pytest.raises(ArenaError, match=problem):
            TrustSet.load(server.url + path)


def test_keys_are_not_fetched_over_plain_http_from_beyond_loopback(server, monkeypatch):
    monkeypatch.setattr("arena_server.data.proofs.trust._LOOPBACK", set())  # So that our own server counts as far away.
    with pytest.raises(ArenaError, match="plain http"):
        TrustSet.load(server.url)


@pytest.mark.parametrize("text", ["", "[]", '{"keys": [1]}', '{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "AA"}]}'])
def test_a_file_that_is_no_trust_set_says_so(tmp_path, text):
    (path := tmp_path / "keys.json").write_text(text)
    with pytest.raises(ArenaError, match="not a JWKS"):
        TrustSet.load(str(path))
