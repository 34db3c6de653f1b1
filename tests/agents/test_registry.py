import json
from dataclasses import replace

import pytest

from arena_server.agents.fallback_causes import cause_of
from arena_server.agents.registry import agent_named, parse_agent
from arena_server.data.episodes import records
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup


@pytest.mark.parametrize(
    ("word", "name", "queue", "model"),
    [
        ("mcts:20", "mcts:easy", "mcts", None),
        ("mcts:007", "mcts:7", "mcts", None),
        ("cfr", "cfr", "cfr", None),
        ("llm:small", "llm:small", "llm:small", "small"),
    ],
)
def test_a_word_gives_an_agent_with_its_traits(word, name, queue, model):
    agent = parse_agent(word, ["small"])
    assert (agent, agent.queue, agent.model) == (agent_named(name), queue, model)


@pytest.mark.parametrize("word", ["", "human", "random:1", "cfr:", "mcts:<simulations>", "llm", "llm:large"])
def test_any_other_word_is_refused_with_those_that_are_offered(word):
    offered = "Use random, house, mcts:easy, mcts, mcts:hard, mcts:<simulations>, cfr, llm:small, policy:<name>."
    with pytest.raises(ArenaError, match=offered):
        parse_agent(word, ["small"])


def test_a_seat_that_was_stored_without_its_traits_has_them_when_loaded(arena, caller):
    match = arena.seating.start(caller, arena.library.find(caller.table, "kuhn_poker"), Setup(["agent", "random"]))
    record = arena.store.matches.get(match.id)
    document = json.loads(record.document)
    for seat in document["seats"]:
        del seat["instant"], seat["counts_as_agent"]
    assert records.from_record(replace(record, document=json.dumps(document))).seats == match.seats


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ('the reply held no JSON object with an "action".', "failure"),
        ("the reply's action was not one of the legal actions.", "failure"),
        ("the reply was over 1 MiB.", "failure"),
        ("the prompt is too long for the model (HTTP 400).", "failure"),
        ("the prompt is too long for the model (HTTP 413).", "outage"),
        ("the model's content filter refused the prompt (HTTP 400).", "failure"),
        ("no world was found that agrees with what this seat has seen.", "failure"),
        ("no whole reply came within 60 s.", "slow_reply"),
        ("the endpoint failed (HTTP 503).", "outage"),
    ],
)
def test_a_reason_as_stored_rows_word_it_keeps_its_cause(reason, cause):
    assert cause_of(reason) == cause
