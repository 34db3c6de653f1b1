"""Scripted participants, all at once over HTTP, with the server killed half way."""

import json
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx2 as httpx
import pytest

from tests.support.server import ARENA, OPERATOR_TOKEN, Server
from tests.support.studies import HttpParticipant, served_study

PARTICIPANTS, MATCHES = 200, 6


class Insistent(HttpParticipant):
    """Sends again until it is answered, as the page does."""

    resent = begun = 0

    def send(self, name, **arguments):
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline:
            try:
                reply = super().send(name, **arguments)
                self.begun = reply.get("state", {}).get("begun", self.begun)
                if reply["ok"] or reply["error"]["code"] not in ("unavailable", "rate_limited"):
                    return reply
            except httpx.TransportError:
                self.resent += 1
            time.sleep(1)
        raise AssertionError("The server never came back")


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_in_the_morning_the_data_is_all_there(request, tmp_path, database):
    options = ["--database", request.getfixturevalue("postgres").new_database()] if database == "postgres" else []
    with Server(tmp_path, *options, shared=True) as server, ThreadPoolExecutor(PARTICIPANTS) as threads:
        study, _ = served_study(server, "kuhn_poker", opponent="cfr", matches=MATCHES, places=PARTICIPANTS)
        crowd = [Insistent(server, study) for _ in range(PARTICIPANTS)]
        finishing = [threads.submit(person.finish) for person in crowd]
        while sum(person.begun for person in crowd) < PARTICIPANTS * MATCHES / 2:
            assert not any(future.done() and future.exception() for future in finishing)
            time.sleep(0.2)
        server.kill()
        server.start()
        finished = [future.result() for future in finishing]
        assert HttpParticipant(server, study).do("agree")["stage"] == "full"
        operator = server.client(headers={"Authorization": f"Bearer {OPERATOR_TOKEN}"})
        (tmp_path / "study.jsonl").write_bytes(operator.get(f"/api/episodes?study={study.id}").content)

    assert sum(person.resent > 0 for person in crowd) > PARTICIPANTS / 2
    rows = list(map(json.loads, (tmp_path / "study.jsonl").read_text().splitlines()))
    episodes, seats = [row for row in rows if row["type"] == "episode"], defaultdict(list)
    assert Counter(episode["end_reason"] for episode in episodes) == {"terminal": PARTICIPANTS * MATCHES}
    assert not any(row.get("fallback") for row in rows)
    for seat in (seat for episode in episodes for seat in episode["seats"] if seat["player_type"] == "human"):
        seats[seat["player_id"]].append(seat["seat"])
    assert set(seats) == {state["player_id"] for state in finished}
    assert Counter(map(tuple, seats.values())) == {(0, 1) * 3: PARTICIPANTS / 2, (1, 0) * 3: PARTICIPANTS / 2}
    store = ["--data", tmp_path, *options]
    subprocess.check_output([ARENA, "study", "check", study.id, *(state["code"] for state in finished), *store])
    subprocess.check_output([ARENA, "verify", tmp_path / "study.jsonl", *store])
