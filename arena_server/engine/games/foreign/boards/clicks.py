"""Turns legal actions into clicks on a board's squares: one square or two, and then a choice if several remain."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from html import escape

from arena_server.engine.games.foreign.boards import parts

# The names of the squares to click, in order. The first may be off the board, as a piece in hand is.
Route = tuple[str, ...]


class Clicks:
    def __init__(self, actions: Iterable[str], route_of: Callable[[str], Route]) -> None:
        self._actions: dict[Route, list[str]] = defaultdict(list)
        self._origins: dict[str, list[str]] = defaultdict(list)
        self._unused: dict[str, None] = {}
        for action in actions:
            route = route_of(action)
            if len(route) == 2 and route not in self._actions:
                self._origins[route[1]].append(route[0])
            self._actions[route].append(action)
            self._unused |= dict.fromkeys(route[:1])

    def square(self, name: str, look: str, content: str, description: str, action: str | None = None) -> str:
        """With `action`, the square is always a control, and the page disables it while that is not legal."""
        label = f'aria-label="{escape(description)}"'
        if action is not None:
            face = f'<button class="ui-plain" data-action="{escape(action)}" {label}>{content}</button>'
        elif name in self._unused:
            del self._unused[name]
            face = f'<button class="ui-plain" {self._control((name,))} {label}>{content}</button>'
        else:
            face = f'<span role="img" {label}>{content}</span>' if content else ""
        targets = "".join(
            f'<button class="ui-plain target" data-after="{escape(origin)}" {self._control((origin, name))} '
            f'aria-label="{escape(origin)} to {escape(name)}"></button>'
            for origin in self._origins.get(name, ())
        )
        return f'<div class="square {look}">{face}{targets}</div>'

    def choosers(self, caption: Callable[[str], str]) -> str:
        popups = []
        for route, actions in self._actions.items():
            if route and len(actions) > 1:
                pick = escape(">".join(route))
                buttons = "".join(parts.button(action, caption(action)) for action in actions)
                popups.append(
                    f'<div class="popup ui-stack"><div class="chooser ui-row" data-after="{pick}">{buttons}</div>'
                    f'<button data-pick="{pick}">Cancel</button></div>'
                )
        return "".join(popups)

    def off_board(self) -> str:
        """Whatever no square has offered. Call this last."""
        picks = (f"<button {self._control((name,))}>{escape(name)}</button>" for name in self._unused)
        return parts.row([*picks, *map(parts.button, self._actions.get((), ()))])

    def _control(self, route: Route) -> str:
        actions = self._actions.get(route, ())
        return f'data-action="{escape(actions[0])}"' if len(actions) == 1 else f'data-pick="{escape(">".join(route))}"'
