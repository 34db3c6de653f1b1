"""One seat of an audited match, played by clicks or by tools."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from arena_server.audit.sdk import Agent, Effect
from arena_server.audit.targets.input_form import enter, form_of
from arena_server.engine.choices import Choice, action_of, choice_in, input_of, same_choice

if TYPE_CHECKING:
    from playwright.sync_api import Frame, Page, Request

Json = dict[str, Any]

_CONTROLS = "#board :is([data-action], [data-pick])"
# Beside the page's own script, whose address has a version in it. Another address would load a second copy.
_IMPORT = """(name) => import(new URL(name, document.querySelector('script[src$="/app/main.js"]').src))"""
# The page stops waiting for its board after 3 s, so a slow sync may have ended before the board was drawn.
_CATCH_UP = f"""async () => {{
  const {{ connection }} = await ({_IMPORT})("connection.js");
  for (let tries = 0, began = -Infinity; performance.now() - began > 2500; await connection.sync()) {{
    if (++tries > 10) throw new Error("The page did not catch up with the server");
    began = performance.now();
  }}
}}"""
_SEND = f'async (move) => (await ({_IMPORT})("api.js")).ask("take_action", move)'
# Round trips to the page, and not seconds, so that a busy machine cannot make a control seem dead.
_DEAD_CLICK_ROUND_TRIPS = 1000


class Seat(Protocol):
    def look(self) -> None:
        """Has the server send this seat its view."""

    def play(self, view: Json, choice: Choice) -> bool:
        """Whether that very move was made."""

    def send(self, move: Json) -> None:
        """A request that no control offers, by the route that this seat's moves take."""

    def resign(self, match_id: str) -> None: ...


def move_from(view: Json, choice: Choice) -> Json:
    chosen = {"action": choice} if isinstance(choice, str) else choice
    return {"match_id": view["match_id"], **chosen, "expected_revision": view["revision"]}


class AgentSeat:
    def __init__(self, agent: Agent, code: str) -> None:
        self._agent = agent
        agent.call("join_match", {"code": code})

    def look(self) -> None:
        self._agent.call("get_observation")

    def play(self, view: Json, choice: Choice) -> bool:
        return bool(self._agent.call("take_action", move_from(view, choice)).get("ok"))

    def send(self, move: Json) -> None:
        self._agent.call("take_action", move)

    def resign(self, match_id: str) -> None:
        self._agent.call("leave_match", {"match_id": match_id})


class PersonSeat:
    """`report` is told of faults in the board. With `plain_buttons`, those under the board count as controls too."""

    def __init__(self, page: "Page", report: Callable[[Effect], None], *, plain_buttons: bool) -> None:
        self._page = page
        self._report = report
        self._plain_buttons = plain_buttons
        page.locator(".status strong").wait_for()

    def look(self) -> None:
        self._page.evaluate(_CATCH_UP)

    def play(self, view: Json, choice: Choice) -> bool:
        frame, legal, action = self._board(), view["legal_actions"], action_of(choice)
        ways = survey(frame, legal)
        for own, label, other in mislabelled(ways.values(), legal):
            self._fault("mislabelled_control", view, label=label, names=other, sends=own)
        if not self._plain_buttons and (missing := [one for one in legal if one not in ways]):
            self._fault("unreachable_move", view, actions=missing[:10], why="No control can be clicked.")
        request = None
        if action in ways:
            request = self._sent_by(lambda: _click_through(frame, ways[action]["clicks"]), view, choice)
            if request is None:
                self._fault("unreachable_move", view, actions=[action], why="Its control sends nothing.")
        request = request or self._sent_by(lambda: self._press_plain_button(action), view, choice)
        response = request.response() if request else None
        if request is None or response is None:
            return False
        if not same_choice(sent := choice_in(request.post_data_json or {"action": ""}), choice):
            self._fault("mislabelled_control", view, label=action, names=choice, sends=sent)
        response.finished()
        return response.ok and same_choice(sent, choice)

    def send(self, move: Json) -> None:
        self._page.evaluate(_SEND, move)

    def resign(self, match_id: str) -> None:
        self._page.get_by_role("button", name="Resign", exact=True).click()
        with self._page.expect_response("**/leave_match"):
            self._page.get_by_role("button", name="Yes, resign").click()

    def _board(self) -> "Frame":
        frame = self._page.locator(".stage iframe").element_handle().content_frame()
        assert frame is not None
        return frame

    def _press_plain_button(self, action: str) -> None:
        buttons = self._page.get_by_role("group", name="Legal actions")
        if (search := buttons.get_by_role("searchbox")).is_visible():
            search.fill(action)
        buttons.get_by_role("button", name=action, exact=True).click()

    def _sent_by(self, click: Callable[[], None], view: Json, choice: Choice) -> "Request | None":
        sent: list[Request] = []

        def note(request: "Request") -> None:
            if request.url.endswith("/take_action"):
                sent.append(request)

        self._page.on("request", note)
        try:
            click()
            form, schema = form_of(self._page), view["inputs"].get(action_of(choice))
            for _ in range(_DEAD_CLICK_ROUND_TRIPS):
                if schema and form.is_visible():
                    enter(form, schema, input_of(choice))
                    form.locator("[type=submit]").click()
                    schema = None
                if sent:
                    break
                self._page.wait_for_timeout(5)
                self._page.evaluate("0")
        finally:
            self._page.remove_listener("request", note)
        return sent[0] if sent else None

    def _fault(self, kind: str, view: Json, **details: Any) -> None:
        self._report(Effect(kind, {"seat": view["seat"], **details}, writes=False, at=time.time()))


def survey(frame: "Frame", legal: Sequence[str]) -> dict[str, Json]:
    """For each action that can be reached, the clicks that lead to it and the labels of its controls."""
    return {way["action"]: way for way in frame.evaluate(_survey_script(), legal)}


@cache
def _survey_script() -> str:
    return f"(legal) => {{ {Path(__file__).with_name('survey.js').read_text('utf-8')} return survey(legal); }}"


def _click_through(frame: "Frame", clicks: Sequence[Json]) -> None:
    for click in clicks:
        frame.locator(_CONTROLS).nth(click["index"]).click(position={"x": click["x"], "y": click["y"]})


def mislabelled(ways: Iterable[Json], legal: Sequence[str]) -> list[tuple[str, str, str]]:
    """Controls whose words are another legal move's name, as "Bet 1" is `bet`: (its move, its label, the other).

    A move that is only a number is never taken as named, since boards often count from 1 and moves from 0.
    """
    names = {_words(action): action for action in legal if not "".join(_words(action)).isdigit()}
    found = []
    for way in ways:
        for label in dict.fromkeys(way["labels"]):
            words, own = _words(label), _words(way["action"])
            while words and words != own and words not in names and words[-1].isdigit():
                words = words[:-1]
            # "Play" is a fair label for `play 3`, even where `play` is a move too.
            if words and words in names and own[: len(words)] != words:
                found.append((way["action"], " ".join(label.split()), names[words]))
    return found


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.casefold()))
