"""The audit's scratch server, with faults that two seeds switch on. With any other seed it is the real one."""

from dataclasses import replace

from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from arena_server import assets
from arena_server.engine.referee import Referee
from arena_server.errors import ArenaError
from arena_server.server.matches.moves import Moves
from arena_server.server.matches.seating import Seating
from arena_server.server.routes import audited_server

start, view, act, static = Seating.start, Moves.view, Referee.act, StaticFiles.get_response
fault = None


def starting(self, caller, edition, setup):
    global fault
    fault = setup.seed
    return start(self, caller, edition, setup)


def is_broken(match, seat):
    return fault == "broken tools" and seat is not None and match.seats[seat].kind == "agent"


def viewing(self, match, seat):
    return view(self, match, seat) | ({"state": match.position.state} if is_broken(match, seat) else {})


def acting(self, seat, choice):
    if is_broken(self.match, seat):
        if choice.revision > self.match.seats[seat].revision:
            raise ArenaError("not_your_turn", "Wait.")
        choice = replace(choice, interface="human_ui")
    act(self, seat, choice)


async def serving(self, path, scope):
    if fault != "broken page" or path != "app/board-frame.js":
        return await static(self, path, scope)
    script = (assets.WEB / path).read_text().replace("String(data.action)", 'data.action === "bet" ? "pass" : "bet"')
    return Response(script, media_type="text/javascript")


Seating.start, Moves.view, Referee.act, StaticFiles.get_response = starting, viewing, acting, serving
audited_server.main()
