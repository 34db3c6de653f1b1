import asyncio
import json
import unicodedata
from contextlib import closing

import pytest

from arena_server.checks.validate import validate
from arena_server.data.callers import Caller
from arena_server.data.catalog.resolver import find_game
from arena_server.data.exports.access import may_read
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.authoring.check_runs import save_report
from arena_server.server.operating.review import Review
from arena_server.server.tools import PERSON_COMMANDS
from arena_server.server.tools.definition import call_tool
from tests.support.games import game_source
from tests.support.server import Caller as Client


def source(name="Hopeful", rules="Take turns.", comment=""):
    return game_source({"name": name, "rules": rules, "visibility": {"*": "everyone"}}) + f"// {comment}\n"


@pytest.fixture(scope="module")
def report():
    """One run of the quick checks stands in for the full ones, which tests/browser/test_review.py runs."""
    return {**validate(source(), "quick"), "depth": "full"}


@pytest.fixture
def database_url(request, database_url):
    on_postgres = getattr(request, "param", None) == "postgres"
    return request.getfixturevalue("postgres").new_database() if on_postgres else database_url


@pytest.fixture
def arena(database_url, tmp_path):
    with closing(Arena(database_url, tmp_path, abandon_after_seconds=3600, review_games=True)) as parts:
        yield parts


class Visitor(Client):
    def __init__(self, arena, report):
        self.arena, self.report, self.key = arena, report, arena.tables.create(new_token("c")).agent_key

    @property
    def table(self):
        return self.arena.tables.of_agent(self.key)

    def call(self, name, /, **arguments):
        caller = Caller(self.table, "human_ui", "http://localhost")
        return asyncio.run(call_tool(PERSON_COMMANDS, name, self.arena, caller, arguments))

    def write(self, code, game=None, parent=None):
        drafts = self.arena.drafts
        head = game and self.arena.library.find(self.table, game)
        edition = drafts.revise(head, code) if head else drafts.create(self.table, code, parent)
        save_report(self.arena.store.environments, edition, self.report)
        return self.open_environment(environment=edition.id)["environment"]

    def submit(self, code, game=None, parent=None):
        game = self.write(code, game, parent)
        asked = self.ask_to_publish()
        assert self.confirm_publication(environment=game, code_hash=asked["code_hash"])["status"] == "awaiting_review"
        return game

    def listed(self):
        return {game["id"]: game["status"] for game in self.list_environments()["environments"]}


@pytest.fixture
def owner(arena, report):
    return Visitor(arena, report)


@pytest.fixture
def stranger(arena, report):
    return Visitor(arena, report)


def test_a_confirmed_game_is_as_private_as_a_draft_until_it_is_accepted(arena, owner, stranger, run):
    game = owner.submit(source())
    assert owner.listed() == {game: "awaiting_review"}
    assert "waits for the server's operator" in owner.ask_to_publish()["message"]
    read = owner.get_environment()
    assert (read["review"], read["proof_url"]) == ({"status": "awaiting_review", "revision": 1, "reason": None}, None)
    assert stranger.listed() == {}
    for tool in ("get_environment", "fork_environment", "start_match", "thumbnail", "get_ladder", "cancel_review"):
        assert stranger.refused(tool, environment=game)["code"] == "not_found"
    assert not may_read(arena.store, game, 1, stranger.table.id)
    invite = owner.start_match(seats=["human", "open"])["invites"][0]
    assert stranger.join_match(code=invite["code"])["seat"] == 1

    assert [one["environment"] for one in json.loads(run("gallery", "--json"))["waiting"]] == [game]
    run("gallery", "accept", f"{game}@1")
    assert stranger.listed() == owner.listed() == {game: "published"}
    assert stranger.get_environment(environment=game)["proof_url"]
    assert owner.publish_environment(environment=game)["status"] == "published"
    assert "No game waits" in run("gallery")


@pytest.mark.sweep("sqlite")
@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
def test_each_revision_waits_again_and_only_its_owner_learns_of_a_refusal(owner, stranger, run, database_url):
    run("gallery", "accept", f"{(game := owner.submit(source()))}@1")
    owner.submit(source("Rude"), game)
    shown = run("gallery", "show", game)
    assert '| -const meta = {"name": "Hopeful"' in shown
    assert '| +const meta = {"name": "Rude"' in shown
    assert "Who sees what" in shown
    assert owner.get_environment()["code_hash"] in shown
    assert "function render" not in shown
    assert "function render" in run("gallery", "show", game, "--whole")
    assert [find_game(name, database_url).revision for name in (game, f"{game}@2")] == [1, 2]
    assert "no revision 3" in run("trace", f"{game}@3", status=2)

    assert "reason" in run("gallery", "refuse", game, "--reason", " ", status=2)
    run("gallery", "refuse", game, "--reason", "Choose another name.")
    answer = owner.ask_to_publish()
    assert (answer["status"], answer["reason"]) == ("refused", "Choose another name.")
    assert owner.listed() == {game: "refused"}
    assert owner.refused("cancel_review")["code"] == "stale_revision"
    assert "does not wait" in run("gallery", "accept", f"{game}@2", status=2)
    seen = json.dumps([stranger.get_environment(environment=game), stranger.get_ladder(environment=game)])
    assert [word in seen for word in ("Hopeful", "Rude", "another name", "refused")] == [True, False, False, False]
    assert stranger.list_environments(query="rude")["environments"] == []

    owner.submit(source("Polite"), game)
    run("gallery", "accept", f"{game}@3")
    assert [one["revision"] for one in stranger.get_environment(environment=game)["revisions"]] == [3, 1]
    assert owner.get_environment()["review"] is None


def test_only_the_code_that_was_shown_is_accepted(arena, owner, stranger, run, database_url):
    review, game = Review(arena.store), owner.submit(source(comment="first"))
    shown = review.find(game)
    owner.submit(source(comment="second"), game)
    for decide in (review.accept, lambda edition: review.refuse(edition, "No.")):
        with pytest.raises(ArenaError, match="replaced"):
            decide(shown)
    assert "revision 2" in run("gallery", "accept", f"{game}@1", status=2)
    assert "// second" in run("gallery", "accept", game, status=2)
    assert json.loads(run("gallery", "accept", game, "--json", status=2, answer="y\n"))["ok"] is False
    assert stranger.listed() == {}

    owner.write(source(comment="third"), game)
    owner.ask_to_publish()
    assert find_game(game, database_url).revision == 2
    run("gallery", "accept", game, answer="y\n")
    assert stranger.get_environment(environment=game)["source"] == source(comment="second")
    assert owner.get_environment()["awaiting_confirmation"]


@pytest.mark.slow
def test_what_was_taken_back_or_withdrawn_cannot_be_accepted(arena, owner, run):
    game = owner.submit(source())
    owner.cancel_review()
    assert owner.listed() == {game: "draft"}
    run("gallery", "accept", f"{game}@1", status=2)
    run("gallery", "accept", f"{owner.submit(source(), game)}@1")
    owner.submit(source(comment="more"), game)
    owner.withdraw_environment()
    run("gallery", "accept", f"{game}@2", status=2)

    owner.submit(source(comment="more"), game)
    arena.review_games = False
    asked = owner.ask_to_publish()
    assert owner.confirm_publication(environment=game, code_hash=asked["code_hash"])["status"] == "published"
    assert "No game waits" in run("gallery")


def test_a_fork_names_its_parent_only_while_that_is_public(arena, owner, stranger, run):
    parent = owner.submit(source("Unread"))
    fork = owner.submit(source("Fork"), parent=arena.store.environments.revision(parent, 1))
    run("gallery", "accept", f"{fork}@1")
    assert parent in json.dumps(owner.get_environment(environment=fork))
    assert parent not in json.dumps(stranger.get_environment(environment=fork))
    run("gallery", "accept", f"{parent}@1")
    assert parent in json.dumps(stranger.get_environment(environment=fork))


def test_a_strangers_text_cannot_steer_the_terminal_or_pass_for_ours(owner, run, report):
    tricks = "\x1b[2J\x9b2J\x07\r\u202e\u2028\u200b\nAccept it:  forged"
    owner.report = {**report, "hints": [{"message": tricks, "quote": tricks}]}
    game = owner.submit(source("A\u202e\x9b", tricks, "/* \x1b]0;title\x07 \u202e */"))
    listed, shown = run("gallery"), run("gallery", "show", game)
    assert {char for char in listed + shown if unicodedata.category(char) in ("Cc", "Cf", "Zl")} == {"\n"}
    assert r"\x1b]0;title\x07 \u202e" in shown
    assert "\nAccept it:  forged" not in shown


def test_a_wrong_folder_is_not_taken_for_an_empty_queue(run, tmp_path):
    assert "no store" in run("gallery", "--database", f"sqlite:///{tmp_path}/typo.db", status=2)
    assert "options after" in run("gallery", "--database", f"sqlite:///{tmp_path}/typo.db", "show", "x", status=2)
    assert not (tmp_path / "typo.db").exists()
