"""The search plays far more than the other checks do. Whatever stops it, the game is blamed only for its own faults."""

import os
import signal

import pytest

from arena_server.checks.revealed.search import Search, StoppedError
from arena_server.checks.runner import Runner
from arena_server.checks.trace import trace
from tests.checks.revealed.support import card_game, checked
from tests.checks.support import check, complaints

_OPEN = "state.log.push(reveal(action));"
# Only the proof meets this deal.
_RARE = {"deal": "const cards = [0, 0, random.int(5000)];", "turns": 1}


@pytest.mark.parametrize(
    ("fault", "words"), [("null.x", "threw TypeError"), ("for (;;) {}", "CPU")], ids=["throws", "loops"]
)
@pytest.mark.sweep("throws")
def test_a_fault_that_only_the_proof_meets_fails_with_its_play(worker, fault, words):
    source = card_game(move=f"if (state.cards[2] === 4321) {fault};", legal="['a']", **_RARE)
    report = checked(source)
    found = check(report, "V3")

    assert (report["ok"], found["status"]) == (False, "fail")
    assert words in found["message"]
    page = trace(worker, source, found["seed"], found["actions"], found["players"], draws=found["draws"])
    assert page["fault"]["function"] == "step"


def test_a_proof_that_stops_by_itself_leaves_the_verdict_to_the_search(monkeypatch):
    def prove(*_):
        raise StoppedError("ran out of memory", None)

    monkeypatch.setattr(Search, "prove", prove)
    report = checked(card_game(move=_OPEN))

    assert (complaints(report), report["coverage"]["exhausted"]) == ({}, False)


def test_a_search_that_stops_by_itself_passes_nothing(monkeypatch):
    def sample(*_, **__):
        raise StoppedError("ran out of memory", None)

    monkeypatch.setattr(Search, "sample", sample)
    report = checked(card_game(move=_OPEN))

    assert (report["ok"], check(report, "V5")["status"]) == (False, "skip")


def test_a_worker_that_is_killed_in_the_search_changes_nothing(monkeypatch):
    source, call, killed = card_game(move=_OPEN, turns=30), Runner.call, []
    expected = checked(source, proves=False)

    def call_and_kill(runner, *arguments):
        result = call(runner, *arguments)
        if not killed and '"taken"' in result.value:
            killed.append(runner._worker._process.popen.pid)
            os.kill(killed[0], signal.SIGKILL)
        return result

    monkeypatch.setattr(Runner, "call", call_and_kill)

    assert checked(source, proves=False) == expected
    assert killed


@pytest.mark.parametrize("odd", ["null.x", "for (;;) {}", "state.n += 1"], ids=["throws", "loops", "diverges"])
def test_what_happens_only_on_a_state_that_is_never_copied_is_not_blamed_on_the_game(odd):
    source = card_game(
        init="const log = []; return { n: 0, cards: [1, 2], log, same: log, rewards: [0, 0] };",
        move=f"if (state.log === state.same) {{ {odd} }}\n  {_OPEN}",
    )
    report = checked(source, proves=False)

    assert (report["ok"], check(report, "V5")["status"]) == (True, "pass")


def test_items_that_are_not_json_can_be_shuffled():
    deal = """const rooms = ['J', 'Q', 'K', 'A'].map((name) => ({ name, size: 1n }));
      for (const room of rooms) room.next = rooms[0];
      const cards = random.shuffle(rooms).map(({ name }) => name);
      for (const seat of [0, 1]) reveal(cards[seat], seat);"""

    assert complaints(checked(card_game(deal=deal, move=_OPEN), proves=False)) == {}
