"""A whole Werewolf match by every route at once. A script stands in for the person."""

import json
import re
from itertools import product

import pytest
from playwright.sync_api import expect

from tests.support.browser import WebMcpAgent, board, play_action
from tests.support.mcp import mcp_agent
from tests.support.server import Person

SEATS = ["human", "open", "open", "random", "random", "random", "random"]
SECRET = "zugzwang"


def listened_to(page):
    """Every push and every reply that the page gets from now on."""
    heard = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: heard.append(frame)))
    page.on("requestfinished", lambda sent: "/api/" in sent.url and heard.append(sent.response().text()))
    page.reload()
    page.locator("#webmcp").wait_for()
    return heard


def choice_of(view):
    """The last seat is attacked or voted for, so that the first three live to speak."""
    legal, day = view["legal_actions"], view["observation"]["day"]
    if "whisper" in legal:
        return "whisper", f"{SECRET} {view['seat']} {day}"
    if "say" in legal:
        return "say", f"Seat {view['seat']} is <b>honest</b>."
    return [one for one in legal if one != "pass"][-1], None


@pytest.mark.slow
@pytest.mark.sweep("31-0")
@pytest.mark.parametrize(("seed", "villager"), [(31, 0), (38, 1), (2, 2)])
def test_no_night_message_reaches_a_villager(visit, server, seed, villager):
    host = server.table()
    started = host.start_match(environment="werewolf", seats=SEATS, seed=seed)
    pages, person = [visit(host.page_url), visit(server.url)], Person(server)
    # Only to choose the person's moves from. It reads what their page is sent.
    person.http.cookies = {cookie["name"]: cookie["value"] for cookie in pages[0].context.cookies()}
    heard = [*map(listened_to, pages), []]
    with mcp_agent(server.table().mcp_url) as by_mcp:
        agents = {1: WebMcpAgent(pages[1]), 2: by_mcp}
        for agent, invite in zip(agents.values(), started["invites"], strict=True):
            agent.join_match(code=invite["code"])
        while True:
            views = [person.state()["match"]["view"], *(agent.get_observation() for agent in agents.values())]
            for seat, view in enumerate(views):
                heard[seat].append(json.dumps(view))
            if views[0]["done"]:
                break
            view = next(one for one in views if one["your_turn"])
            seat, (action, text) = view["seat"], choice_of(view)
            if seat:
                heard[seat].append(json.dumps(agents[seat].move(action, input=text)))
            else:
                play_action(pages[0], action, text)

    roles = views[0]["observation"]["roles"]
    assert roles[:3] == ["villager" if seat == villager else "wolf" for seat in range(3)]
    # A finished match's rows are open to its players, every seat's moves among them.
    during = ["".join(one for one in sent if not re.search('"done": ?true', one)) for sent in heard]
    assert (SECRET in during[villager], "Seat 2 is <b>honest</b>." in during[villager]) == (False, True)
    for reader, writer in product({0, 1, 2} - {villager}, repeat=2):
        assert f"{SECRET} {writer} 1" in during[reader]
    expect(board(pages[0]).locator("body")).to_contain_text("Seat 2 is <b>honest</b>.")
    expect(board(pages[0]).get_by_text("win").first).to_be_visible()
    assert (SECRET in board(pages[0]).locator("body").text_content()) is (villager != 0)
    episode, _ = server.episode(started["match_id"])
    assert episode["end_reason"] == "terminal"
    assert [seat["interface"] for seat in episode["seats"][:3]] == ["human_ui", "webmcp", "mcp"]
