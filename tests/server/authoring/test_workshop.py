import zipfile
from contextlib import closing

from arena_server.data.store import Store
from arena_server.server.authoring.drafts import Drafts
from tests.support.exports import finish, run
from tests.support.games import KUHN, game_source

GAME = game_source({"visibility": {"*": "everyone"}})


def test_matches_of_a_deleted_game_go_on_export_and_replay(server, tmp_path):
    host, guest = server.table(), server.table()
    person, game = host.person(), host.draft(KUHN + "// soon deleted")
    host.submit_policy(name="bettor", source="function act() { return 'bet'; }")
    finished = host.start_match(seats=["random", "random"])["match_id"]
    invited = host.start_match(seats=["open", "policy:bettor"])
    rows = server.episode(finished)
    assert not host.call("delete_environment", environment=game)["ok"]
    assert guest.person().refused("delete_environment", environment=game)["code"] == "not_found"
    assert person.refused("delete_environment", environment="kuhn_poker")["code"] == "forbidden"
    person.delete_environment(environment=game)

    for tool in ("get_environment", "start_match", "fork_environment", "publish_environment"):
        assert host.refused(tool, environment=game)["code"] == "not_found"
    guest.join_match(code=invited["invites"][0]["code"])
    finish(guest)
    assert server.episode(invited["match_id"])[0]["end_reason"] == "terminal"
    assert server.episode(finished) == rows
    assert person.replay_turn(match_id=finished, seat=0, turn=1)["board"]["html"]
    person.open_match(match_id=finished)
    assert person.state()["match"]["rematch"] is None
    assert host.describe_dataset(environment=game)["counts"]["episodes"] == 2
    archive = tmp_path / "games.zip"
    archive.write_bytes(server.client().get(host.export_episodes(environment=game, folder=True)["url"]).content)
    with zipfile.ZipFile(archive) as folder:
        assert [folder.read(name)[-12:] for name in folder.namelist() if name.endswith(".js")] == [b"soon deleted"]
    store, states = ("--database", server.database_url), tmp_path / "states.jsonl"
    for command in (("export", "--environment", game, "--with-state", "-o", states), ("verify", states)):
        ran = run(*command, *store)
        assert ran.status == 0, ran.output


def test_lineage_and_revisions_show_a_visitor_nothing_private(server, worker):
    owner, visitor = server.table(), server.table()
    with closing(Store(server.database_url)) as store:
        drafts, table = Drafts(store.environments, worker), store.tables.find("agent_key", owner.key)
        private = drafts.create(table, GAME, store.environments.revision("tic_tac_toe", 1))
        fork = drafts.create(table, GAME, private.revision)
        for number in range(2, 53):
            fork = drafts.revise(fork, f"{GAME}// {number}")
        store.environments.publish(fork.id, 51, 1.0, if_pending=False)
        game, theirs = {"environment": fork.id}, visitor.person()

        assert owner.get_environment(**game)["forked_from"]["environment"] == private.id
        assert len(owner.person().list_revisions(**game)["revisions"]) == 52
        (listed,) = visitor.list_environments(query=fork.id)["environments"]
        assert listed["forked_from"] == {"environment": "tic_tac_toe", "revision": 1, "name": "Tic-tac-toe"}
        assert private.id not in str(visitor.get_environment(**game))
        assert [one["revision"] for one in theirs.list_revisions(**game)["revisions"]] == [51]
        for old, old_revision, revision in ((fork.id, 52, 51), (fork.id, 51, 52), (private.id, 1, 51)):
            pair = {"old_environment": old, "old_revision": old_revision, "revision": revision}
            assert theirs.refused("compare_revisions", **game, **pair)["code"] == "not_found"
        assert theirs.merge_edits(**game, base="", source="")["revision"] == 51
        store.environments.withdraw(fork.id, "owner", 2.0)
