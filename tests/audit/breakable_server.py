"""The audit's scratch server, with faults that two seeds switch on. With any other seed it is the real one."""

from arena_server.engine.referee import Referee
from arena_server.errors import ArenaError
from arena_server.server.matches.moves import Moves
from arena_server.server.matches.seating import Seating
from arena_server.server.routes import audited_server, static_files

start, view, act, files = Seating.start, Moves.view, Referee.act, static_files._files
fault = None


def starting(self, caller, edition, setup):
    global fault
    fault = setup.seed
    return start(self, caller, edition, setup)


def is_broken(match, seat):
    return fault == "broken tools" and seat is not None and match.seats[seat].kind == "agent"


def viewing(self, match, seat):
    return view(self, match, seat) | ({"state": match.position.state} if is_broken(match, seat) else {})


def acting(self, seat, decision, revision, interface, arrived_at):
    if is_broken(self.match, seat):
        if revision > self.match.seats[seat].revision:
            raise ArenaError("not_your_turn", "Wait.")
        interface = "human_ui"
    act(self, seat, decision, revision, interface, arrived_at)


def serving():
    if fault != "broken page":
        return files()
    script, media_type = files()["app/board-frame.js"]
    script = script.replace(b"String(data.action)", b'data.action === "bet" ? "pass" : "bet"')
    return files() | {"app/board-frame.js": (script, media_type)}


Seating.start, Moves.view, Referee.act, static_files._files = starting, viewing, acting, serving
audited_server.main()
