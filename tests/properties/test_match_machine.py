"""Random calls of the real tools, on a real store, against the model in plans.py."""

import asyncio
import io
import json
import time
from collections import deque
from contextlib import closing
from dataclasses import dataclass, field

from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from arena_dataset import transitions
from arena_server.data.callers import Caller
from arena_server.data.episodes.archive import archive_lines, stored_episodes
from arena_server.data.episodes.game_errors import why_unconfirmed
from arena_server.data.episodes.verify import verified_turns
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.engine.random_streams import uniform_choice
from arena_server.engine.seeds import new_token
from arena_server.server.tools import PERSON_COMMANDS, TOOLS
from arena_server.server.tools.definition import call_tool
from tests.properties.plans import Play, assert_logged, assert_rows_hold, plans
from tests.properties.support import examples

MOVE_SECONDS, ABANDON_SECONDS = 600, 3600
MOST_MATCHES = 4  # A retry that names no match is looked for in so many.
picks = st.integers(0, 11)


def pick(items, number):
    return items[number % len(items)]


@dataclass(frozen=True)
class Player:
    key: str
    interface: str


@dataclass
class Sitting:
    """One match, as the model has it."""

    id: str
    seed: str
    play: Play
    occupants: list  # A Player, "random" or "open".
    invites: dict[int, str]
    revisions: dict[int, int] = field(default_factory=dict)
    must_rise: set[int] = field(default_factory=set)
    export: dict | None = None

    @property
    def players(self):
        return {seat: one for seat, one in enumerate(self.occupants) if isinstance(one, Player)}

    def change(self, edit, *arguments, actor=None):
        before = list(map(self.play.view, self.play.seats))
        edit(*arguments)
        self.must_rise |= {seat for seat in self.play.seats if seat == actor or self.play.view(seat) != before[seat]}

    def play_bots(self):
        play = self.play
        while bots := [seat for seat in play.awaited if self.occupants[seat] == "random"]:
            action = uniform_choice(self.seed, play.movers.index(bots[0]), len(play.payouts), play.actions(bots[0]))
            self.change(play.choose, bots[0], action)


class Matches(RuleBasedStateMachine):
    def __init__(self, server):
        super().__init__()
        self.server = server
        self.sittings = []
        self.acknowledged = []  # (sitting, seat, arguments)
        self.revisions_used = set()

    # Calling and checking

    def call(self, player, name, late_by=0, **arguments):
        arena = self.server.arena
        caller = Caller(arena.tables.of_agent(player.key), player.interface, "http://localhost", time.time() + late_by)
        tools = PERSON_COMMANDS if player.interface == "human_ui" else TOOLS
        return self.server.loop.run(call_tool(tools, name, arena, caller, arguments))

    def new_agent(self):
        return Player(self.server.arena.tables.create(new_token("s")).agent_key, "http")

    def check(self, reply, sitting, seat, refusal=None):
        """A refusal carries the seat's view too."""
        assert (reply["ok"], reply.get("error", {}).get("code")) == (refusal is None, refusal), reply
        self.check_secrets(reply, sitting, seat)
        view = reply | reply.get("error", {})
        assert_rows_hold([view], [{"match_id": sitting.id, **sitting.play.view(seat)}])
        revision, known = view["revision"], sitting.revisions.get(seat)
        if known is None or seat in sitting.must_rise:
            use = (sitting.occupants[seat].key, revision)
            assert revision > (known or 0)
            assert use not in self.revisions_used
            self.revisions_used.add(use)
        else:
            assert revision == known
        sitting.revisions[seat] = revision
        sitting.must_rise.discard(seat)

    def check_secrets(self, reply, sitting, seat):
        """Another seat's word is also in its held choice and its rationale."""
        if not sitting.play.end_reason:
            secrets = [sitting.seed, *(word for other, word in enumerate(sitting.play.words) if other != seat)]
            assert not [secret for secret in secrets if secret in json.dumps(reply)]

    def check_views(self, sitting):
        for seat, player in sitting.players.items():
            self.check(self.call(player, "get_observation", match_id=sitting.id), sitting, seat)

    def check_export(self, sitting):
        store = self.server.arena.store.episodes
        found = list(stored_episodes(store, EpisodeFilter(match_id=sitting.id)))
        if not sitting.play.end_reason:
            assert not found
        elif sitting.export:
            assert found == [sitting.export]
        else:
            (sitting.export,) = found
            assert_logged(sitting.export, sitting.play)
            archive = io.BytesIO(b"".join(archive_lines(found)))
            assert_rows_hold(transitions(archive, unfinished=True), sitting.play.transitions())
            game = self.server.arena.library.game(self.environment, 1)
            (last,) = deque(verified_turns(game, sitting.export), maxlen=1)
            assert why_unconfirmed(game, sitting.export, last.position) is None

    def adopt(self, match_id, occupants):
        """Only the deal and the invites are read from the store, since the model cannot know them."""
        match = self.server.arena.match_service.load(match_id)
        play = Play(self.plan, [observation["word"] for observation in match.position.observations])
        invites = {number: seat.invite for number, seat in enumerate(match.seats) if seat.invite}
        self.sittings.append(Sitting(match_id, match.seed, play, occupants, invites))
        self.latest.play_bots()

    @property
    def latest(self):
        return self.sittings[-1]

    def movers(self):
        return [seat for seat in self.latest.play.awaited if seat in self.latest.players]

    def is_live(self):
        return not self.latest.play.end_reason

    def submit(self, sitting, seat, action, revision_off_by=0, **others):
        sent = {"action": action, "expected_revision": sitting.revisions[seat] + revision_off_by}
        return sent, self.call(sitting.occupants[seat], "take_action", **sent, **others)

    # Seating

    @initialize(plan=plans(), chooser=st.randoms(use_true_random=True), clocked=st.booleans())
    def start(self, plan, chooser, clocked):
        self.plan, self.clocked, self.agent = plan, clocked, self.new_agent()
        self.person = Player(self.agent.key, "human_ui")
        arena = self.server.arena
        self.environment = arena.drafts.create(arena.tables.of_agent(self.agent.key), plan.source).id
        kinds = ["agent", *chooser.sample(["human", "open", "open", "open", "random", "random"], plan.players - 1)]
        chooser.shuffle(kinds)
        clock = {"move_seconds": MOVE_SECONDS} if clocked else {}
        reply = self.call(self.agent, "start_match", environment=self.environment, seats=kinds, **clock)
        own = {"agent": self.agent, "human": self.person}
        self.adopt((reply | reply.get("error", {}))["match_id"], [own.get(kind, kind) for kind in kinds])
        self.check(reply, self.latest, kinds.index("agent"), self.refusal_if_broken())
        self.guests = {seat: self.new_agent() for seat, kind in enumerate(kinds) if kind == "open"}
        self.seat_most_guests(chooser)

    def refusal_if_broken(self):
        return "game_error" if self.latest.play.end_reason == "game_error" else None

    def seat_most_guests(self, chooser):
        for number in range(len(self.guests)):
            if chooser.random() < 0.8:
                self.join(number)

    @precondition(lambda self: self.guests)
    @rule(number=picks)
    def join(self, number):
        """By the guest whom the invite is for, perhaps again."""
        sitting, seat = self.latest, pick(list(self.guests), number)
        reply = self.call(self.guests[seat], "join_match", code=sitting.invites[seat])
        if sitting.occupants[seat] == "open" and not self.is_live():
            assert reply["error"]["code"] == "match_over"
        else:
            sitting.occupants[seat] = self.guests[seat]
            self.check(reply, sitting, seat)

    @rule(number=picks)
    def intrude(self, number):
        sitting, stranger = self.latest, self.server.stranger or self.new_agent()
        self.server.stranger = stranger
        move = {"action": "wait", "expected_revision": pick(list(sitting.revisions.values()), number)}
        replies = [self.call(stranger, name, match_id=sitting.id) for name in ("get_observation", "leave_match")]
        replies.append(self.call(stranger, "take_action", match_id=sitting.id, **move))
        for seat, code in sitting.invites.items():
            if seat in sitting.players or self.is_live():  # A used invite, or a second seat for one player.
                replies.append(self.call(stranger if seat in sitting.players else self.agent, "join_match", code=code))
        for reply in replies:
            assert reply["error"]["code"] == "forbidden"
            self.check_secrets(reply, sitting, None)

    @precondition(lambda self: not self.is_live() and len(self.sittings) < MOST_MATCHES)
    @rule(chooser=st.randoms(use_true_random=True))
    def rematch(self, chooser):
        old, count = self.latest, self.plan.players
        # A rematch that was never taken up is offered again with the same seats.
        lapsed = len(self.sittings) > 1 and old.play.end_reason == "abandoned" and "open" in old.occupants
        shift = 0 if lapsed else 1
        moved_on = [old.occupants[seat - shift] for seat in range(count)]
        self.guests = {(seat + shift) % count: guest for seat, guest in self.guests.items()}
        match_id = self.call(self.person, "rematch", match_id=old.id)["match_id"]
        self.adopt(match_id, ["open" if seat in self.guests else one for seat, one in enumerate(moved_on)])
        if self.is_live():
            assert self.call(self.person, "rematch", match_id=old.id)["match_id"] == match_id
        self.seat_most_guests(chooser)

    # Moving

    @precondition(movers)
    @rule(choices=st.lists(st.tuples(picks, picks, st.booleans()), min_size=1, max_size=3))
    def move(self, choices):
        sitting, play = self.latest, self.latest.play
        for who, what, names_match in choices:
            if not self.movers():
                return
            if sitting.must_rise:
                self.check_views(sitting)
            seat = pick(self.movers(), who)
            action, rationale = pick(play.actions(seat), what), f"Because of {play.words[seat]}"
            sent, reply = self.submit(sitting, seat, action, rationale=rationale, **self.naming(sitting, names_match))
            sitting.change(play.choose, seat, action, rationale, actor=seat)
            sitting.play_bots()
            broke_on_it = self.refusal_if_broken() if seat in play.held else None
            self.check(reply, sitting, seat, broke_on_it)
            self.acknowledged.append((sitting, seat, sent))
            assert broke_on_it or reply["duplicate"] is False
            if seat in play.held:  # Such a moment is short, and would seldom meet a retry by chance.
                self.retry(0, names_match)

    @staticmethod
    def naming(sitting, names_match):
        return {"match_id": sitting.id} if names_match else {}

    @rule(who=picks, fault=st.sampled_from(["illegal", "stale", "early", "out of turn"]))
    def move_wrongly(self, who, fault):
        sitting, play = self.latest, self.latest.play
        seat = pick(list(sitting.players), who)
        mine = seat in play.awaited
        action = "wait" if fault == "early" or (fault == "out of turn" and not mine) else "shout"
        off_by = {"stale": -1, "early": 1}.get(fault, 0)
        refusal = "stale_revision" if off_by else "illegal_action" if mine else "not_your_turn"
        _, reply = self.submit(sitting, seat, action, off_by, match_id=sitting.id)
        if reply["error"]["code"] != "game_error" or seat not in play.held:
            self.check(reply, sitting, seat, refusal if self.is_live() else "match_over")

    @precondition(lambda self: self.acknowledged)
    @rule(which=picks, names_match=st.booleans())
    def retry(self, which, names_match):
        """Of any earlier move, in this match or one before it. With another action it is no retry."""
        sitting, seat, sent = pick(self.acknowledged[::-1], which)
        player, naming = sitting.occupants[seat], self.naming(sitting, names_match)
        reply = self.call(player, "take_action", **sent, **naming)
        if sitting.play.end_reason == "game_error" and not reply["ok"]:
            assert reply["error"]["code"] in ("game_error", "stale_revision", "match_over")
        else:
            self.check(reply, sitting, seat)
            assert reply["duplicate"] is True
        (other,) = set(sitting.play.actions(seat)) - {sent["action"]}
        reply = self.call(player, "take_action", **sent | {"action": other}, **naming)
        assert reply["error"]["code"] in ("game_error", "stale_revision", "match_over")

    # Ending

    @precondition(lambda self: self.acknowledged or not self.movers())
    @rule(who=picks)
    def resign(self, who):
        sitting, play = self.latest, self.latest.play
        seat = pick(list(sitting.players), who)
        reply = self.call(sitting.occupants[seat], "leave_match", match_id=sitting.id)
        if self.is_live():
            sitting.change(play.end, "resigned", seat)
        self.check(
            reply, sitting, seat, None if (play.end_reason, play.ended_by) == ("resigned", seat) else "match_over"
        )

    @precondition(lambda self: self.acknowledged or not self.movers())
    @rule(who=picks, seconds=st.sampled_from([MOVE_SECONDS / 2, MOVE_SECONDS + 1, ABANDON_SECONDS + 1]))
    def arrive_late(self, who, seconds):
        sitting, play = self.latest, self.latest.play
        seat = pick(list(sitting.players), who)
        runs = self.clocked and "open" not in sitting.occupants
        if self.is_live() and seconds > (MOVE_SECONDS if runs else ABANDON_SECONDS):
            alone = play.awaited[0] if len(play.awaited) == 1 else None
            sitting.change(play.end, *(("timeout", alone) if runs else ("abandoned",)))
        action = "shout" if self.is_live() else "wait"
        _, reply = self.submit(sitting, seat, action, match_id=sitting.id, late_by=seconds)
        refusal = "illegal_action" if seat in play.awaited else "not_your_turn"
        self.check(reply, sitting, seat, refusal if self.is_live() else "match_over")

    @precondition(lambda self: self.is_live() and self.acknowledged)
    @rule()
    def reopen(self):
        self.server.reopen()

    @invariant()
    def the_server_agrees_with_the_model(self):
        self.check_views(self.latest)
        if not self.is_live() and not self.latest.export:
            self.check_export(self.latest)

    def teardown(self):
        for sitting in self.sittings:
            if not sitting.play.end_reason:
                self.check_export(sitting)
                self.call(self.agent, "leave_match", match_id=sitting.id)
                sitting.change(sitting.play.end, "resigned", sitting.occupants.index(self.agent))
            self.check_views(sitting)
            self.check_export(sitting)


class Restartable:
    """The workers hold nothing of a match and are slow to start, so each new arena is lent the first one's."""

    def __init__(self, open_arena, loop):
        self._open, self.loop = open_arena, loop
        self.arena = self._first = open_arena()
        self.stranger = None

    def reopen(self):
        self.arena.store.close()
        self.arena = self._open()
        for pool in ("match_workers", "workshop_workers"):
            getattr(self.arena, pool).run = getattr(self._first, pool).run


def test_matches_keep_the_contract(open_arena):
    with closing(asyncio.Runner()) as loop:
        server = Restartable(open_arena, loop)
        run_state_machine_as_test(lambda: Matches(server), settings=examples(20, stateful_step_count=20))
