import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import AsyncMock

import pytest

from arena_server import limits
from arena_server.data.callers import Caller
from arena_server.server.tools import PERSON_COMMANDS
from arena_server.server.tools.definition import call_tool
from tests.support.games import KUHN, game_source
from tests.support.server import Person, Server, eventually

OPEN = {"visibility": {"*": "everyone"}}


def statuses(report):
    return {check["id"]: check["status"] for check in report["checks"]}


def test_another_table_cannot_read_or_edit_a_draft(server):
    owner, other = server.table(), server.table()
    environment = owner.create_environment(source=KUHN)["environment"]
    assert owner.list_environments()["environments"][0] == {
        "id": environment,
        "name": "Kuhn poker",
        "players": 2,
        "status": "draft",
    }
    assert environment not in json.dumps(other.list_environments())
    tools = "get_environment open_environment fork_environment validate_environment preview_view trace_episode"
    for tool in [*tools.split(), "publish_environment", "start_match", "describe_dataset", "export_episodes"]:
        assert other.refused(tool, environment=environment)["code"] == "not_found"
    edit = {"expected_revision": 1, "source": KUHN + "// mine"}
    assert other.refused("update_environment", environment=environment, **edit)["code"] == "not_found"
    assert other.refused("update_environment", environment="kuhn_poker", **edit)["code"] == "forbidden"
    for command in ("try_board", "thumbnail", "withdraw_environment", "decline_publication"):
        assert Person(server).refused(command, environment=environment)["code"] == "not_found"


def test_a_guest_plays_a_draft_without_getting_its_source(server):
    owner, guest = server.table(), server.table()
    started = owner.start_match(environment=owner.draft(KUHN), seats=["open", "agent"])
    assert guest.join_match(code=started["invites"][0]["code"])["your_turn"]
    assert guest.refused("get_environment")["code"] == "not_found"


def test_revisions_are_immutable_keep_their_lineage_and_pin_their_matches(server):
    agent = server.table()
    forked = agent.fork_environment(environment="kuhn_poker")
    original = agent.get_environment()["source"]
    started = agent.start_match(seats=["agent", "random"])
    updated = agent.update_environment(expected_revision=1, function="observe", code="() => 'changed'")
    assert (updated["environment"], updated["revision"]) == (forked["environment"], 2)
    assert agent.get_environment(revision=1)["source"] == original
    lineage = [(one["parent_environment"], one["parent_revision"]) for one in agent.get_environment()["revisions"]]
    assert lineage == [(forked["environment"], 1), ("kuhn_poker", 2)]
    assert "card" in agent.move("bet")["observation"]
    pinned = server.episode(started["match_id"])[0]["environment"]
    assert (pinned["revision"], pinned["code_hash"], pinned["validated"]) == (1, forked["code_hash"], False)
    assert agent.start_match(seats=["agent", "random"])["observation"] == "changed"


def test_of_two_racing_edits_one_is_told_that_it_is_stale(server):
    agent = server.table()
    agent.draft(game_source(OPEN))
    edits = [{"expected_revision": 1, "source": game_source(OPEN, top=f"// {n}")} for n in range(2)]
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda edit: agent.call("update_environment", **edit), edits))
    assert sorted(reply.get("error", {}).get("code", "ok") for reply in replies) == ["ok", "stale_revision"]
    assert [reply["revision"] for reply in replies] == [2, 2]


def test_a_source_that_does_not_load_is_kept_and_can_be_mended(server):
    agent = server.table()
    created = agent.create_environment(source=f"```js\n{game_source(OPEN, step='let = = 1;')}```")
    assert (statuses(created["report"])["V0"], created["report"]["checks"][0]["line"]) == ("fail", 5)
    assert "V0" in agent.refused("start_match")["message"]
    assert agent.refused("preview_view")["code"] == "game_error"
    assert agent.trace_episode()["fault"]["line"] == 5
    step = game_source().splitlines()[4]
    assert agent.update_environment(expected_revision=1, function="step", code=step)["report"]["ok"]
    assert agent.start_match()["seat"] == 1


def test_bad_edits_are_refused_and_save_nothing(server):
    agent = server.table()
    agent.draft(game_source(OPEN))
    for edit in ({}, {"function": "step"}, {"source": KUHN, "code": "x"}, {"function": "step", "code": "return 1"}):
        assert agent.refused("update_environment", expected_revision=1, **edit)["code"] == "invalid_arguments"
    huge = KUHN + "/" * limits.SOURCE_BYTES
    assert "262,144" in agent.refused("create_environment", source=huge)["message"]
    assert agent.refused("update_environment", expected_revision=1, source=huge)["code"] == "too_large"
    assert agent.get_environment()["revision"] == 1


def test_the_page_is_told_how_the_checks_are_going(server):
    agent = server.table()
    with agent.person().socket() as socket:
        agent.create_environment(source=KUHN)
        fractions = set()
        while not (shown := json.loads(socket.recv(30))["state"].get("environment", {})).get("report"):
            fractions.add((shown.get("progress") or {}).get("fraction"))
    assert len(fractions - {None}) > 1


@pytest.mark.slow
def test_a_watched_folder_is_reloaded_as_files_are_saved(tmp_path):
    file = tmp_path / "My game.js"
    file.write_text(game_source(OPEN))
    (tmp_path / "kuhn_poker.js").write_text(KUHN)
    with Server(tmp_path / "data", "--watch", tmp_path) as server:
        agent = server.table()
        local = {one["id"] for one in agent.list_environments()["environments"] if one["status"] == "local"}
        assert local == {"my_game", "kuhn_poker_local"}
        agent.start_match(environment="my_game", seats=["agent", "random"])
        file.write_text(game_source(OPEN, observe="return null.x;"))
        report = eventually(lambda: (game := agent.get_environment())["revision"] == 2 and game["report"])
        assert not report["ok"]
        file.unlink()
        eventually(lambda: not agent.call("get_environment")["ok"])
        assert agent.move()["observation"] == {"n": 2}
    with Server(tmp_path / "data") as server:
        assert server.table().refused("get_environment", environment="kuhn_poker_local")["code"] == "not_found"


def test_an_edit_does_not_follow_the_persons_browsing_to_another_draft(server):
    agent = server.table()
    sources = game_source({"name": "Échecs Шахматы"}), game_source(OPEN)
    first, second = (agent.create_environment(source=source)["environment"] for source in sources)
    agent.person().open_environment(environment=first)
    message = agent.refused("update_environment", expected_revision=1, source=KUHN)["message"]
    assert first in message
    assert second in message
    assert [one["id"] for one in agent.list_environments(query="шахматы ÉCHECS")["environments"]] == [first]


@pytest.mark.parametrize("look", ["get_environment", "open_environment", "preview_view"])
def test_a_first_edit_does_not_land_on_a_draft_that_the_person_has_opened_since(arena, caller, look):
    def call(interface, name, **arguments):
        asking = Caller(arena.tables.of_agent(caller.table.agent_key), interface, caller.base_url)
        return asyncio.run(call_tool(PERSON_COMMANDS, name, arena, asking, arguments))

    arena.painter.paint = AsyncMock(return_value={})  # A stand-in, which saves starting a browser.
    first, second = (arena.drafts.create(caller.table, game_source(OPEN)).id for _ in range(2))
    call("human_ui", "open_environment", environment=first)
    assert call("mcp", look)["environment"] == first
    call("human_ui", "open_environment", environment=second)
    call("human_ui", "get_environment")
    error = call("mcp", "update_environment", expected_revision=1, source=KUHN)["error"]
    assert (error["code"], "Pass `environment`" in error["message"]) == ("invalid_arguments", True)
    assert [arena.library.find(caller.table, one).number for one in (first, second)] == [1, 1]
    # Once it has read the current game, it may read others and still edit that one.
    for environment in (second, first, "kuhn_poker"):
        source = call("mcp", "get_environment", environment=environment)["source"]
    arena.check_runs.report = AsyncMock(return_value=None)
    edited = call("mcp", "update_environment", expected_revision=1, source=source)
    assert (edited["environment"], edited["revision"]) == (second, 2)
