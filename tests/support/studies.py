"""Scripted participants. They stand in for people, and send what a study's page sends."""

import time
from contextlib import closing
from dataclasses import replace

from arena_server.data.store import Store
from arena_server.data.store.studies import StudyStore
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.authoring.drafts import Drafts
from arena_server.server.studies.design import Design, Designer
from arena_server.server.studies.participation import Visitor
from arena_server.server.tools.study_commands import COMMANDS, study_state

CONSENT = "We record your moves.\n\n<b>Questions?</b> Ask the researcher who sent you this link."


def new_study(arena, game="rock_paper_scissors", **changes):
    """A source in place of an id becomes a draft that passes for validated, since the checks take seconds."""
    if "function" in game:
        draft = Drafts(arena.store.environments, arena.workshop_workers).create(arena.tables.create(), game)
        report = '{"ok": true, "depth": "full", "checks": [{"status": "pass"}]}'
        arena.store.environments.save_report(draft.id, 1, report)
        game = draft.id
    designer = Designer(arena.participation.studies, arena.library, arena.opponents)
    return designer.create(arena.library.pinned(game, 1), replace(Design("random", 2, CONSENT), **changes))


def served_study(server, game, models=None, **changes):
    """Straight into a server's store, since the command costs a second. Returns the study and its link."""
    from arena_server.cli.studies_running import create_study

    with closing(Store(server.database_url)) as store:
        study = create_study(store, game, replace(Design("random", 2, CONSENT), **changes), models or {})
    return study, f"{server.url}/study/{study.token}"


def enrolled(server, study):
    with closing(Store(server.database_url)) as store:
        return StudyStore(store.database).participants(study.id)


class Scripted:
    """`send` gives the reply, and `do` the state after a command that must succeed."""

    def do(self, name, **arguments):
        reply = self.send(name, **arguments)
        assert reply["ok"], reply
        return reply["state"]

    def start(self):
        return self.do("next", begun=self.do("state")["begun"])

    def move(self, state, action=None):
        view = state["match"]["view"]
        action = action or view["legal_actions"][0]
        return self.send("move", match_id=view["match_id"], action=action, expected_revision=view["revision"])

    def play_match(self):
        """Starts one unless one is live."""
        reply = self.send("next", begun=self.do("state")["begun"])
        while not (view := reply["state"]["match"]["view"])["done"]:
            reply = self.move(reply["state"]) if view["your_turn"] else self.send("state", seen=reply["stamp"])
            if not reply["ok"]:
                assert reply["error"]["code"] == "game_error", reply
                reply = self.send("state")
        return reply["state"]

    def finish(self):
        state = self.do("agree")
        while not state["code"]:
            state = self.play_match()
        return state


class LocalParticipant(Scripted):
    def __init__(self, arena, study, secret=None):
        self.arena, self.study, self.secret = arena, study, secret or new_token("c")

    def send(self, name, **arguments):
        visitor = Visitor(self.arena.participation.study_at(self.study.token), self.secret, "http://x", time.time())
        try:
            if name != "state":
                COMMANDS[name].run(self.arena, visitor, COMMANDS[name].arguments.parse(arguments))
            return {"ok": True, "state": study_state(self.arena, visitor)}
        except ArenaError as error:
            return error.reply()


class HttpParticipant(Scripted):
    def __init__(self, server, study, http=None):
        self.http = http or server.client()
        self.prefix = f"/api/study/{study.token}"
        self.do("state")

    def send(self, name, **arguments):
        return self.http.post(f"{self.prefix}/{name}", json=arguments).json()
