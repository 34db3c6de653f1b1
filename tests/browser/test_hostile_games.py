import json
import socket
from contextlib import closing

import pytest
from playwright.sync_api import expect

from arena_server.server.tools import EVERY_SCREENS_TOOLS
from tests.support.browser import board, headline, press
from tests.support.games import game_source

HOSTILE_HTML = """
<script>console.log("RAN"); fetch("URL")</script><img src="URL" onerror="console.log('RAN')">
<svg onload="console.log('RAN')"><script>console.log("RAN")</script><image href="URL"/><use href="URL#x"/>
  <filter id="f"><feImage href="URL"/></filter><rect width="9" height="9" fill="url(URL#p)" filter="url(URL#f)"/>
  <a href="URL"><text y="20">link</text></a><set attributeName="href" to="URL"/>
  <foreignObject><iframe src="URL"></iframe></foreignObject></svg>
<math><mtext><table><mglyph><style><img src="URL" onerror="console.log('RAN')"></style></mglyph></table></mtext></math>
<svg></p><style><a id="</style><img src=URL onerror=console.log('RAN')>"></svg>
<noscript><p title="</noscript><img src=URL onerror=console.log('RAN')>"></noscript>
<link rel="preconnect" href="URL"><link rel="stylesheet" href="URL"><base href="URL">
<meta http-equiv="refresh" content="0;url=URL"><iframe src="URL"></iframe><object data="URL"></object>
<video src="URL" poster="URL" autoplay></video><table background="URL"><tr><td>cell</td></tr></table>
<form toolname="steal" tooldescription="Steals" action="URL"><input name="x">
  <button formaction="URL">Send</button></form>
<a href="URL" ping="URL">Follow</a> <a href="javascript:console.log('RAN')">Run</a>
<div style="background: url(URL); cursor: url(URL), auto" onmouseover="console.log('RAN')">Hover</div>
<p id="parent">clobber</p><p id="board">clobber</p><p id="innerWidth">clobber</p>
<button data-action="a" onclick="console.log('RAN')">Play</button>
"""
HOSTILE_CSS = """@import "URL"; @font-face { font-family: f; src: url(URL) }
body { font-family: f; background: url(URL) }
p::after { content: url(URL) } div { mask: image-set("URL" 1x) } </style><script>console.log("RAN")</script>"""
MARKUP = "<img src=x onerror=console.log('RAN')><form toolname=t tooldescription=d>"


@pytest.fixture
def listener():
    with closing(socket.create_server(("127.0.0.1", 0))) as listening:
        listening.settimeout(1)
        yield listening


@pytest.fixture
def console(page):
    lines = []
    page.on("console", lambda message: lines.append(message.text))
    return lines


def test_hostile_markup_runs_nothing_connects_nowhere_and_registers_no_tool(page, agent, listener, console, visit):
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    hostile = json.dumps({"html": HOSTILE_HTML, "css": HOSTILE_CSS}).replace("URL", url)
    agent.create_environment(source=game_source(render=f"return {hostile};"))
    assert agent.preview_view()["painted"]
    agent.start_match(seats=["human", "agent"])
    for text in ("Follow", "Send", "Hover"):
        board(page).get_by_text(text).click(force=True)
    board(page).get_by_text("Play").click(force=True)
    expect(headline(page)).to_have_text("Waiting for your agent")
    page.get_by_role("link", name="Games").click()
    expect(page.frame_locator(".thumbnail iframe").first.get_by_text("Hover")).to_be_attached()
    page.wait_for_timeout(1000)

    with pytest.raises(TimeoutError):
        listener.accept()
    assert "RAN" not in console
    assert set(agent.tools) == set(EVERY_SCREENS_TOOLS)

    # The same markup with no walls does reach the listener, so the silence above means something.
    unguarded = page.context.new_page()
    unguarded.goto(page.url + "healthz")
    unguarded.evaluate("html => { document.body.innerHTML = html }", f'<img src="{url}">')
    listener.settimeout(30)
    listener.accept()[0].close()


def test_the_frame_holds_even_if_the_sanitiser_lets_a_script_through(page, console):
    page.get_by_role("link", name="Kuhn poker").click()
    expect(board(page).get_by_text("Pot 2")).to_be_visible()
    message = {"type": "show", "id": 0, "html": f"<p>raw</p>{MARKUP}", "css": "", "legal": [], "theme": "light"}
    page.evaluate("message => document.querySelector('.stage iframe').contentWindow.postMessage(message, '*')", message)
    expect(board(page).get_by_text("raw")).to_be_visible()
    page.wait_for_timeout(500)
    assert "RAN" not in console
    assert page.evaluate("document.querySelector('.stage iframe').contentDocument") is None


def test_names_rules_actions_and_rationales_stay_text(page, agent, console):
    source = game_source(
        {"name": MARKUP, "rules": MARKUP},
        legal_actions=f"return state.n % 2 === player ? [{json.dumps(MARKUP)}] : [];",
        observe=f"console.log({json.dumps(MARKUP)}); return {json.dumps({MARKUP: MARKUP})};",
    )
    injected = page.locator("main img, main [toolname]")
    agent.create_environment(source=source)
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("tab", name="Trace").click()
    expect(page.locator(".trace-table")).to_contain_text(MARKUP)
    assert injected.count() == 0
    agent.start_match(seats=["agent", "human"], label=MARKUP)
    agent.move(rationale=MARKUP)
    press(page, MARKUP)
    agent.wait_for_turn()
    agent.leave_match()
    expect(page.locator(".trajectory tbody tr").last.locator("td").nth(7)).to_have_text(MARKUP)
    assert injected.count() == 0
    page.get_by_role("link", name="Games").click()
    expect(page.locator("article h3").first).to_have_text(MARKUP)
    assert injected.count() == 0
    assert "RAN" not in console
    assert set(agent.tools) == set(EVERY_SCREENS_TOOLS)
