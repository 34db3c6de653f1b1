"""Scripted participants, all at once over HTTP, with the server killed half way."""

import json
import random
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2 as httpx
import numpy
import pytest

import arena_dataset
from tests.support.exports import run
from tests.support.server import ARENA, OPERATOR_TOKEN, Server
from tests.support.studies import SURVEY, HttpParticipant, served_study

MATCHES = 6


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


@pytest.mark.sweep("sqlite-60")
@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize(("database", "size"), [("sqlite", 60), ("sqlite", 200), ("postgres", 200)])
def test_in_the_morning_the_data_is_all_there(request, tmp_path, database, size):
    options = ["--database", request.getfixturevalue("postgres").new_database()] if database == "postgres" else []
    with Server(tmp_path, *options, shared=True) as server, ThreadPoolExecutor(size) as threads:
        study, _ = served_study(server, "kuhn_poker", opponent="cfr", matches=MATCHES, places=size)
        crowd = [Insistent(server, study) for _ in range(size)]
        finishing = [threads.submit(person.finish) for person in crowd]
        while sum(person.begun for person in crowd) < size * MATCHES / 2:
            assert not any(future.done() and future.exception() for future in finishing)
            time.sleep(0.2)
        server.kill()
        server.start()
        finished = [future.result() for future in finishing]
        assert HttpParticipant(server, study).do("agree")["stage"] == "full"
        operator = server.client(headers={"Authorization": f"Bearer {OPERATOR_TOKEN}"})
        (tmp_path / "study.jsonl").write_bytes(operator.get(f"/api/episodes?study={study.id}").content)

    assert sum(person.resent > 0 for person in crowd) > size / 2
    rows = list(map(json.loads, (tmp_path / "study.jsonl").read_text().splitlines()))
    episodes, seats = [row for row in rows if row["type"] == "episode"], defaultdict(list)
    assert Counter(episode["end_reason"] for episode in episodes) == {"terminal": size * MATCHES}
    assert not any(row.get("fallback") for row in rows)
    for seat in (seat for episode in episodes for seat in episode["seats"] if seat["player_type"] == "human"):
        seats[seat["player_id"]].append(seat["seat"])
    assert set(seats) == {state["player_id"] for state in finished}
    assert Counter(map(tuple, seats.values())) == {(0, 1) * 3: size / 2, (1, 0) * 3: size / 2}
    store = ["--data", tmp_path, *options]
    subprocess.check_output([ARENA, "study", "check", study.id, *(state["code"] for state in finished), *store])
    subprocess.check_output([ARENA, "verify", tmp_path / "study.jsonl", *store])


class Recruited(Insistent):
    """Notes each move and result that the server acknowledges, and how long each wait took."""

    def __init__(self, server, study, site_id):
        self.moves, self.returns, self.waits = defaultdict(list), {}, defaultdict(list)
        super().__init__(server, study, site_id=site_id)

    def take_part(self):
        reply = self.send("agree")
        while not (state := reply["state"])["code"]:
            view = state["match"] and state["match"]["view"]
            if state["form"]:
                self.returns |= {view["match_id"]: view["returns"]} if view else {}
                reply = self.answer()
            elif view and view["your_turn"]:
                action = random.choice(view["legal_actions"])
                reply = self._wait("for a reply", partial(self.move, state, action))
                self.moves[view["match_id"]].append(action)
            else:
                reply = self._wait("until a first turn", partial(self.send, "next", begun=state["begun"]))
        return state

    def _wait(self, what, request):
        """Until there is something to do. A wait that spans the kill has the restart in it."""
        began, reply = time.monotonic(), request()
        while (state := reply["state"])["waiting_until"]:
            reply = self.send("state", seen=reply["stamp"])
        while (match := state["match"]) and not match["view"]["done"] and not match["view"]["your_turn"]:
            state = (reply := self.send("state", seen=reply["stamp"]))["state"]
        self.waits[what].append(time.monotonic() - began)
        return reply


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.sweep("12-mcts:easy-3")
@pytest.mark.parametrize(("size", "search", "wait_seconds"), [(12, "mcts:easy", 3), (200, "mcts", 60)])
def test_no_match_is_lost_against_a_policy_search_or_each_other(tmp_path, size, search, wait_seconds):
    """With -s it prints the waits that docs/studies.md gives."""
    (policy := tmp_path / "caller.js").write_text("function act() { return 'call'; }")
    design = {"matches": 4, "places": size, "wait_seconds": wait_seconds, "move_seconds": 1500, "survey": SURVEY}
    with Server(tmp_path, shared=True) as server, ThreadPoolExecutor(size) as threads:
        opponents = [str(policy), search, "human"]
        study, _ = served_study(server, "leduc_poker", opponents=opponents, participant_param="ID", **design)
        crowd = [Recruited(server, study, f"recruit-{number}") for number in range(size)]
        finishing = [threads.submit(person.take_part) for person in crowd]
        while sum(person.begun for person in crowd) < size * study.matches / 2 and not all(f.done() for f in finishing):
            time.sleep(0.05)
        server.kill()
        server.start()
        finished = [future.result() for future in finishing]
    assert any(person.resent for person in crowd)

    store, file = ["--data", tmp_path], tmp_path / "study.jsonl"
    assert run("export", "--study", study.id, "-o", file, *store).status == 0
    assert run("verify", file, *store).status == 0
    assert run("study", "check", study.id, *(state["code"] for state in finished), *store).status == 0
    report, episodes = run("study", "show", study.id, "--json", *store).json, list(arena_dataset.episodes(file))
    sizes = [one["completed"] for one in report["conditions"]]
    assert (sum(sizes), max(sizes) - min(sizes) <= 2, report["matches_with_fallbacks"]) == (size, True, 0)
    assert report["endings"] == {"terminal": len(episodes)}
    asked = Counter(row["player_id"] for row in run("study", "answers", study.id, "--json", *store).json["answers"])
    listed, waits = {one["player_id"]: one for one in report["participants"]}, defaultdict(list)
    for person, state in zip(crowd, finished, strict=True):
        own, moves, returns = listed[state["player_id"]], defaultdict(list), {}
        for episode in episodes:
            for seat in (seat["seat"] for seat in episode["seats"] if seat["player_id"] == own["player_id"]):
                assert episode["condition"] == own["condition"]
                moves[episode["match_id"]] = [step["action"] for step in episode["steps"] if step["seat"] == seat]
                returns[episode["match_id"]] = episode["returns"]
        assert (moves, returns) == (person.moves, person.returns)
        assert len(returns) == study.matches or (own["condition"] == "human" and own["timed_out_at"])
        assert asked[own["player_id"]] == len(returns) + 2 * bool(returns)
        for what, seconds in person.waits.items():
            waits[own["condition"], what] += seconds
    print(f"\n{len(episodes)} matches, {sizes=}, {sum(bool(one['timed_out_at']) for one in listed.values())} timed out")
    for (condition, what), seconds in sorted(waits.items()):
        middle, high, longest = numpy.percentile(seconds, [50, 95, 100])
        print(f"{condition}, {what}: median {middle:.1f} s, 95th percentile {high:.1f} s, longest {longest:.1f} s")
