"""The keys of replies. Nothing declares them, so they are read from real ones."""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

import arena_dataset
from tests.promises.questions import succeeds
from tests.promises.surface.describe import of_reply
from tests.support.games import KUHN
from tests.support.server import Caller, eventually

# What is under these is the game's, or is keyed by the data.
_OPAQUE = {
    "inputs",
    "input",
    "since_last_turn",
    *("observation", "final_observations", "obs", "next_obs", "state", "visibility", "commitments", "inputSchema"),
    *("sample", "schema", "counts", "by_end_reason", "fallbacks", "left_out", "policy", "unrated", "endings"),
    "unjudged",
}


class _Noted(Caller):
    """An agent whose replies are described in `found`."""

    def __init__(self, agent, found):
        self.agent, self.found = agent, found

    def call(self, name, /, **arguments):
        reply = self.agent.call(name, **arguments)
        assert reply.get("status") != "checking", "The machine is too busy for the checks to answer. Try again."
        self.found |= of_reply(f"{'reply' if reply['ok'] else 'refusal'} of {name}", reply, _OPAQUE)
        return reply


def playing_replies(server):
    found = {}
    host, guest = _Noted(server.table(), found), _Noted(server.table(), found)
    host.get_authoring_guide()
    host.list_environments(query="kuhn_poker")
    host.open_environment(environment="kuhn_poker")
    started = host.start_match(seats=["agent", "open"], seed=0, move_seconds=3600, talk=True)
    guest.join_match(code=started["invites"][0]["code"])
    listed = guest.agent.start_match(environment="kuhn_poker", seats=["agent", "anyone"])["match_id"]
    host.list_open_seats()
    guest.wait_for_turn(match_id=started["match_id"], timeout_seconds=0)
    guest.cancel_match(match_id=listed)
    host.wait_for_turn()
    host.refused("take_action", action="no such move", expected_revision=host.get_observation()["revision"])
    host.move()
    host.say(text="Hello")
    host.list_matches()
    guest.leave_match(match_id=started["match_id"])
    host.submit_policy(name="first", source="function act(turn) { return turn.legal_actions[0]; }")
    host.list_policies()
    host.withdraw_policy(name="first")
    host.export_episodes()
    host.describe_dataset()
    host.trace_episode(seed=0)
    http = server.client()
    for path in ("/api/tools", "/docs/index.json", "/healthz"):
        found |= of_reply(f"reply of GET {path}", http.get(path).json(), _OPAQUE)
    return found | of_reply("reply of POST /api/tables", http.post("/api/tables").json())


def authoring_replies(server):
    found = {}
    agent = server.table()
    agent.create_environment(source=KUHN)
    eventually(lambda: agent.validate_environment().get("balance"))  # A slow machine first answers "checking".
    author = _Noted(agent, found)
    author.validate_environment()
    author.get_environment()
    author.get_environment(cursor="0")
    author.get_environment(function="step")
    author.publish_environment()
    author.preview_view(seed=0)
    author.fork_environment()
    author.create_environment(source=KUHN)
    author.update_environment(expected_revision=1, source=f"{KUHN}\n// Edited.\n")
    author.start_match(seats=["agent", "random"], seed=0)
    author.inspect_view()
    author.start_generated_release_audit()
    author.get_generated_release_audit_status()
    return {name: facts for name, facts in found.items() if not name.startswith("reply of start_match")}


_COMMANDS = {
    "validate": "kuhn_poker --quick",
    "trace": "kuhn_poker",
    "solve": "kuhn_poker",
    "selfplay": "kuhn_poker --seats random,mcts:easy --episodes 20 --workers 1 -o games.jsonl",
    "tournament": "kuhn_poker --entrants random,mcts:easy --deals 2 --seed 0 --workers 1",
    "verify": "games.jsonl",
    "analyze": "games.jsonl",
    "import": "games.jsonl",
    "export": "--format chat -o chat.jsonl",
    "ladder": "kuhn_poker",
    "keys list": "",
    "study create": "kuhn_poker --opponent random --matches 1 --consent consent.txt",
    "study list": "",
    "copy-store": "sqlite:///copy.db",
}


def command_replies(_server):
    found = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        succeeds("keys", "make", "--data", "data")
        Path("consent.txt").write_text("A script agrees to this.")
        for command, arguments in _COMMANDS.items():
            ran = succeeds(*command.split(), *arguments.split(), "--data", "data", "--json")
            found |= of_reply(f"arena {command} --json", ran.json, _OPAQUE | {"rows"} if "copy" in command else _OPAQUE)
        found |= of_reply("a chat row", json.loads(Path("chat.jsonl").read_text().partition("\n")[0]))
        succeeds("export", "--format", "completions", "-o", "moves.jsonl", "--data", "data")
        found |= of_reply("a completions row", json.loads(Path("moves.jsonl").read_text().partition("\n")[0]))
        for read in (arena_dataset.transitions, arena_dataset.episodes, arena_dataset.batches):
            found |= of_reply(f"one of the loader's {read.__name__}", next(read("games.jsonl")), _OPAQUE)
    return found
