"""Fills a store as its users would, through a real server. A feature that stores something new gets a step here."""

from pathlib import Path
from types import SimpleNamespace

from tests.promises.questions import succeeds
from tests.support.games import FAIR, game_source
from tests.support.server import Server, eventually
from tests.support.studies import SURVEY, HttpParticipant, play_together

GAME = Path(__file__).with_name("whole_contract.js")
LABEL = "Scripted fixture, not a person"
_MOVE = {"rationale": "Scripted: the first legal action. naïve 🂡", "confidence": 1, "label": LABEL}


class ScriptedPlay:
    def __init__(self, data):
        self.finished = []
        with Server(data, "--abandon-after", 1) as server:
            self._abandon(server.table())
        with Server(data, "--league", "--league-disk", 0.01) as server:
            self.host, self.guest, self.latecomer = server.table(), server.table(), server.table()
            self.person = self.host.person()
            self._publish()
            self._write_a_draft()
            self._end_matches_in_each_way()
            self._talk_and_give_inputs()
            self._enter_a_policy()
            self._audit()
            self._run_a_study(server)
            self._pair_participants(server)
            self._leave_a_match_live()

    def _start(self, table, environment, *seats, **options):
        started = table.start_match(environment=environment, seats=seats, label=LABEL, **options)
        self.finished.append(started["match_id"])
        return started

    def _finish(self, *players):
        match_id = self.finished[-1]
        while not players[0].get_observation(match_id=match_id)["done"]:
            for player in players:
                if player.wait_for_turn(match_id=match_id, timeout_seconds=1)["your_turn"]:
                    player.call("take_action", **self._first_action(player, match_id))

    def _first_action(self, player, match_id):
        view = player.get_observation(match_id=match_id)
        return {
            "match_id": match_id,
            "action": view["legal_actions"][0],
            "expected_revision": view["revision"],
            **_MOVE,
            **({"think_ms": 0} if player is self.person else {}),
        }

    def _abandon(self, table):
        self._start(table, "tic_tac_toe", "agent", "random")
        table.move(**_MOVE)
        eventually(lambda: table.get_observation()["done"])

    def _publish(self):
        self.game = self.host.create_environment(source=GAME.read_text())["environment"]
        succeeds("publish", self.game, "--yes", "--data", self.host.server.data)

    def _write_a_draft(self):
        """Its first revision is cut off, and its second breaks."""
        self.draft = self.host.create_environment(source=game_source({"max_steps": 2}))["environment"]
        self._start(self.host, self.draft, "agent", "random")
        self._finish(self.host)
        broken = "function step() { throw new Error('Broken on purpose'); }"
        self.host.update_environment(environment=self.draft, expected_revision=1, function="step", code=broken)
        self._start(self.host, self.draft, "agent", "random")
        self._finish(self.host)

    def _end_matches_in_each_way(self):
        self._start(self.host, self.game, "agent", "mcts:easy", "random", seed="promises")
        self._finish(self.host)
        self._start(self.host, "kuhn_poker", "agent", "human")
        self._finish(self.host, self.person)
        eventually(lambda: self.person.review_match(match_id=self.finished[-1])["review"]["status"] == "ready")
        self._start(self.host, "kuhn_poker", "agent", "cfr")
        self._finish(self.host)
        self._start(self.host, "openspiel:kuhn_poker", "agent", "random")
        self._finish(self.host)
        self._start(self.host, "kuhn_poker", "random", "agent", move_seconds=0.1)
        eventually(lambda: self.host.get_observation()["done"])
        invite = self._start(self.host, self.game, "agent", "open")["invites"][0]
        self.guest.join_match(code=invite["code"], label=LABEL)
        self.host.move(**_MOVE)
        self.guest.leave_match()

    def _talk_and_give_inputs(self):
        """The policy forfeits on an offer after this shout, which no trial makes."""
        game = self.host.create_environment(source=FAIR)["environment"]
        source = "const act = (turn) => /Scripted.*hats/.test(JSON.stringify(turn.observation)) ? 'no' : 'pass';"
        seat = self.host.submit_policy(environment=game, name="fragile", source=source)["seat"]
        self._start(self.host, game, "agent", seat, seat, talk=True)
        self.host.say(text="Scripted: naïve 🂡")
        for action, value in (("shout", "Scripted"), ("offer", {"hats": 1, "final": True, "colour": "red"})):
            self.host.move(action, input=value, **_MOVE)
            eventually(lambda: (view := self.host.get_observation())["your_turn"] or view["done"])

    def _enter_a_policy(self):
        source = "function act(turn) { return turn.legal_actions[0]; }"
        seat = self.host.submit_policy(environment="leduc_poker", name="scripted", source=source)["seat"]
        eventually(lambda: self.host.http.get("/api/ladder?environment=leduc_poker").json()["matches"])
        self._start(self.host, "leduc_poker", "agent", seat)
        self._finish(self.host)

    def _audit(self):
        prepared = self.host.start_generated_release_audit(target="checkout", release="vulnerable")
        self.audit = prepared["audit_id"]
        approved = self.person.approve_audit(audit_id=self.audit, commitments_digest=prepared["commitments_digest"])
        self.person.run_audit(capability=approved["capability"], commitments=prepared["commitments"])
        eventually(lambda: self.host.get_generated_release_audit_status(timeout_seconds=50).get("proof_url"))

    def _run_a_study(self, server):
        """A participant's seat takes no label, so here the game's name says that the play is scripted."""
        (consent := server.data / "consent.txt").write_text(f"{LABEL}. A script agrees to this.")
        design = ["--opponent", "random", "--matches", 1, "--consent", consent, "--public-url", "https://arena.example"]
        created = succeeds("study", "create", self.game, *design, "--data", server.data, "--json").json
        self.study, token, browser = created["id"], created["url"].rpartition("/")[2], server.client()

        def ask(name, **arguments):
            return browser.post(f"/api/study/{token}/{name}", json=arguments).raise_for_status().json()["state"]

        ask("state")
        state = ask("next", begun=ask("agree")["begun"])
        while not state["code"]:
            view = state["match"]["view"]
            move = {"action": view["legal_actions"][0], "expected_revision": view["revision"]}
            state = ask("move", match_id=view["match_id"], **move)
        self.completion_code = state["code"]

    def _pair_participants(self, server):
        """The first plays two partners and answers the survey. One of the partners then withdraws."""
        (survey := server.data / "survey.toml").write_text(SURVEY)
        design = ["--opponent", "human", "--matches", 2, "--consent", server.data / "consent.txt", "--survey", survey]
        site = ["--participant-param", "ID", "--completion-url", "https://site.example/done?code={code}"]
        created = succeeds("study", "create", self.game, *design, *site, "--data", server.data, "--json").json
        self.paired_study = created["id"]
        study = SimpleNamespace(token=created["url"].rpartition("/")[2], participant_param="ID")
        first, leaver, last = (HttpParticipant(server, study, site_id=f"scripted-{number}") for number in range(3))
        for partner in (leaver, last):
            play_together(first, partner)
            first.answer()
        first.answer(comments="Scripted: naïve 🂡")
        leaver.do("withdraw")

    def _leave_a_match_live(self):
        """Seat 0's choice is held, seat 1 has yet to choose, and seat 2's invite is unused."""
        seats = ["agent", "open", "open"]
        started = self.host.start_match(environment=self.game, seats=seats, label=LABEL, move_seconds=3600)
        self.live = started["match_id"]
        used, self.invite = (invite["code"] for invite in started["invites"])
        self.guest.join_match(code=used, label=LABEL)
        self.held = self._first_action(self.host, self.live)
        self.host.take_action(**self.held)
