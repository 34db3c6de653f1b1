"""That the checker can fail. Its ledger and its export are those of real matches, which each test then damages."""

from copy import deepcopy

import pytest

from arena_server.bench.drills.acknowledgements import FAULTS, Acknowledgements
from arena_server.bench.drills.report import Report
from tests.support.server import seat_two_agents


@pytest.fixture(scope="module")
def played(server):
    """A match against a bot, and a simultaneous one that ends with a choice still held."""
    ledger, alone = Acknowledgements(), server.table()
    alone.start_match(environment="connect_four", seats=["agent", "random"])
    holder, _, _ = seat_two_agents(server, "goofspiel")
    rows = []
    for agent, names in ((alone, ["first", "second"]), (holder, ["held"])):
        for name in names:
            view = agent.get_observation()
            agent.move(view["legal_actions"][0], rationale=name)
            ledger.note_move(view, view["legal_actions"][0], name)
        ledger.note_view(ending := agent.leave_match())
        episode, steps = server.episode(ending["match_id"])
        rows += [episode, *steps]
    return ledger, rows


def row_of(rows, name):
    return next(row for row in rows if row.get("rationale") == name)


def lose(rows):
    rows.remove(row_of(rows, "second"))


def lose_the_held_choice(rows):
    rows[-1]["pending_actions"] = []


def double(rows):
    rows.append(row_of(rows, "first"))


def invent(rows):
    rows.append({**row_of(rows, "first"), "rationale": "third"})


def alter_the_action(rows):
    row_of(rows, "first")["action"] = "6"


def take_back_the_bots_reply(rows):
    row_of(rows, "second")["observation"] = row_of(rows, "first")["observation"]


def alter_a_return(rows):
    rows[0]["returns"] = [1.0, -1.0]


def lose_a_match(rows):
    del rows[0]


def faults_in(ledger, rows):
    report = Report()
    ledger.compare(rows, report)
    assert report.counts["moves_acknowledged"] == 3
    return report.status, {name: report.counts[name] for name in FAULTS if report.counts[name]}


def test_a_true_export_holds(played):
    assert faults_in(*played) == ("held", {})


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lose, "moves_lost"),
        (lose_the_held_choice, "moves_lost"),
        (double, "moves_doubled"),
        (invent, "moves_invented"),
        (alter_the_action, "moves_altered"),
        (take_back_the_bots_reply, "moves_altered"),
        (alter_a_return, "matches_lost_or_altered"),
        (lose_a_match, "matches_lost_or_altered"),
    ],
)
def test_damage_is_found_and_named(played, damage, fault):
    ledger, rows = deepcopy(played)
    damage(rows)
    assert faults_in(ledger, rows) == ("failed", {fault: 1})
