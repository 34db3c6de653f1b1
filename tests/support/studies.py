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
PASSED = '{"ok": true, "depth": "full", "checks": [{"status": "pass"}]}'
SURVEY = """
[person]
text = "Was your opponent a person?"
choices = ["Yes", "No"]
after = "match"

[skill]
text = "How well did they play?"
scale = [-3, 3]
labels = ["Badly", "Well"]

[comments]
text = "Anything else? <b>Café</b>"
optional = true
"""


def _design(opponent="random", **changes):
    return replace(Design([opponent] if opponent else [], 2, CONSENT), **changes)


def new_study(arena, game="rock_paper_scissors", **changes):
    """A source in place of an id becomes a draft that passes for validated, since the checks take seconds."""
    if "function" in game:
        draft = Drafts(arena.store.environments, arena.workshop_workers).create(arena.tables.create(), game)
        arena.store.environments.save_report(draft.id, 1, PASSED)
        game = draft.id
    designer = Designer(arena.participation.studies, arena.library, arena.opponents)
    return designer.create(arena.library.pinned(game, 1), _design(**changes))


def served_study(server, game, models=None, **changes):
    """Straight into a server's store, since the command costs a second. Returns the study and its link."""
    from arena_server.cli.studies_running import create_study

    with closing(Store(server.database_url)) as store:
        study = create_study(store, game, _design(**changes), models or {})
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

    def answer(self, **changes):
        """The first option of each question, and no free text."""
        form = self.do("state")["form"]
        answers = {one["name"]: one["options"][0] for one in form["questions"] if one["options"]}
        return self.send("answer", about=form["about"], answers=answers | changes)

    def finish(self):
        state = self.do("agree")
        while not state["code"]:
            state = self.answer()["state"] if state["form"] else self.play_match()
        return state


def pair(*people):
    for person in people:
        person.do("agree")
        person.start()
    return [person.do("state") for person in people]


def play_together(*people):
    states = pair(*people)
    while not states[0]["match"]["view"]["done"]:
        mover = next(number for number, state in enumerate(states) if state["match"]["view"]["your_turn"])
        assert people[mover].move(states[mover])["ok"]
        states = [person.do("state") for person in people]
    return states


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
    def __init__(self, server, study, http=None, site_id=None):
        self.http = http or server.client()
        self.query = {study.participant_param: site_id} if site_id else None
        self.prefix = f"/api/study/{study.token}"
        self.do("state")

    def send(self, name, **arguments):
        return self.http.post(f"{self.prefix}/{name}", json=arguments, params=self.query).json()
