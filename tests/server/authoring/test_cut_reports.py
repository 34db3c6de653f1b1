"""Release 0.1.0 stored, published and signed reports that were `ok` on a sample that the clock had cut short."""

import asyncio
import json
from contextlib import closing
from dataclasses import replace

import orjson
import pytest

from arena_server.data.proofs import Keyring
from arena_server.data.store import Store
from arena_server.errors import ArenaError
from arena_server.server.authoring import check_runs
from arena_server.server.authoring.game_proof import proving
from arena_server.server.operating.review import Review
from tests.audit.support import command_json
from tests.checks.support import brief
from tests.support.games import KUHN, LEAKY_KUHN, game_source
from tests.support.server import Server, eventually


def store_cut_report(environments, game):
    report = brief(KUHN) | {"depth": "full"}
    report["coverage"] = report["coverage"] | {"cut_short": True}
    environments.save_report(game, 1, orjson.dumps(report).decode())
    return report


@pytest.fixture
def requested(arena, caller):
    game = arena.drafts.create(caller.table, LEAKY_KUHN).id
    report = store_cut_report(arena.store.environments, game)
    arena.store.environments.request_publication(game, 1)
    return arena.library.pinned(game, 1), report


def test_it_is_not_validated_and_neither_the_person_nor_the_operator_can_publish_it(arena, caller, requested):
    edition, _ = requested
    assert (edition.validated, edition.report["ok"]) == (False, False)
    person = replace(caller, interface="human_ui")
    with pytest.raises(ArenaError, match="cut its sample short"):
        arena.publishing.confirm(person, edition, edition.revision.code_hash)
    arena.store.environments.submit(edition.id, 1)
    with pytest.raises(ArenaError, match="cut its sample short"):
        Review(arena.store).accept(edition)


def test_its_proof_is_sound_and_is_not_a_pass(arena, requested, tmp_path):
    edition, report = requested
    with proving(arena.store.game_proofs, Keyring(tmp_path), edition, report, "person"):
        pass
    (proof := tmp_path / "proof.json").write_text(arena.store.game_proofs.get(edition.id, 1))

    status, result = command_json("verify", proof, "--data", tmp_path)

    assert (status, result["verdict"]) == (0, "inconclusive")
    assert "cut short" in result["summary"]
    assert command_json("verify", proof, "--data", tmp_path, "--require", "pass")[0] == 1


@pytest.mark.slow
def test_a_server_checks_such_games_again_when_it_starts(tmp_path):
    with Server(tmp_path) as server:
        agent = server.table()
        fair, leaky = (agent.draft(source) for source in (game_source({"visibility": {"*": "everyone"}}), LEAKY_KUHN))
        server.stop()
        with closing(Store(server.database_url)) as store:
            for game in (fair, leaky):
                store_cut_report(store.environments, game)
                store.environments.request_publication(game, 1)
            server.start()
            eventually(lambda: not store.environments.with_cut_reports() and "now does not" in server.log.read_text())
            passed = [json.loads(store.environments.revision(game, 1).report)["ok"] for game in (fair, leaky)]
            awaiting = [store.environments.get(game).pending_revision for game in (fair, leaky)]

    assert (passed, awaiting) == ([True, False], [1, None])


def test_a_game_that_was_published_with_no_utility_has_it_measured(arena, caller):
    game, environments = arena.drafts.create(caller.table, KUHN).id, arena.store.environments
    report = {name: value for name, value in brief(KUHN).items() if name != "utility"}
    environments.save_report(game, 1, orjson.dumps(report).decode())
    environments.publish(game, 1, 0.0, if_pending=False)

    asyncio.run(arena.check_runs.update_old_reports(arena.library))

    assert arena.library.pinned(game, 1).report == report | {"utility": "zero_sum"}
    assert environments.published_without_utility() == []


def test_a_caller_who_comes_back_gets_the_cut_report_once_and_then_a_new_run(arena, caller, monkeypatch):
    """The job is a stand-in that is always cut short."""
    game, runs = arena.drafts.create(caller.table, KUHN).id, []
    cut = {"ok": False, "depth": "full", "coverage": {"cut_short": True}}

    async def job(*_, **__):
        runs.append(None)
        return cut

    async def ask():
        reply = await arena.check_runs.report(arena.library.pinned(game, 1), "full")
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        return reply

    monkeypatch.setattr(check_runs, "run_job", job)
    monkeypatch.setattr(check_runs, "_LONGEST_WAIT_SECONDS", 0)

    assert [asyncio.run(ask()) for _ in range(3)] == [None, cut, None]
    assert len(runs) == 2
