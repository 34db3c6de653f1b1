"""Looks for leaks in a match of an OpenSpiel game, by comparing it with twins.

Each draw or move that the rules hide from a seat gets a twin: the same match with that one step changed. For as long
as the rules tell the seat the same things in both, it must be shown the same things in both.
"""

import random
from dataclasses import dataclass, field

from tests.engine.games.foreign.public_rules import Step
from tests.engine.games.foreign.support import undealt


def shown(play, seat):
    legal = play.legal()
    return play.view(seat), play.labels(seat, legal[seat]), [bool(mask) for mask in legal], play.state.returns()[seat]


@dataclass
class Findings:
    """Each entry starts with a step's number and a seat. `deducible` ones have no twin that the rules leave alike."""

    compared: list = field(default_factory=list)
    deducible: list = field(default_factory=list)
    leaks: list = field(default_factory=list)


class Moment:
    """A match after `taken`. A joint move counts as one step for each seat, and is applied with the last."""

    def __init__(self, play, rules, show, taken=(), held=(), before=None):
        self.play, self.rules, self.show, self.taken, self.held = play, rules, show, list(taken), list(held)
        state, self._shown, self._known = play.state, {}, {}
        self.mover = len(held) if state.is_simultaneous_node() else state.current_player()
        self.step = Step(before, state, self.taken) if taken else None
        self.is_decision = self.mover >= 0 and not held

    def options(self):
        state = self.play.state
        return state.legal_actions(self.mover) if self.mover >= 0 else state.legal_actions()

    def then(self, action):
        play, held = self.play.copy(), [*self.held, action]
        if not play.state.is_simultaneous_node() or len(held) == play.state.num_players():
            play.apply(held)
            held = []
        return Moment(play, self.rules, self.show, [*self.taken, (self.mover, action)], held, self.play.state)

    def known(self, seat):
        """The action if the seat saw it, and what else it was told."""
        if seat not in self._known:
            seen = self.step.action if self.rules.sees(self.step, seat) else None
            self._known[seat] = seen, self.rules.told(self.step, seat)
        return self._known[seat]

    def shown(self, seat):
        if seat not in self._shown:
            self._shown[seat] = self.show(self.play, seat)
        return self._shown[seat]


def examine(name, rules, seed, moves, show=shown, choose=None):
    """Random play, or `choose`'s, for that many moves, with twins for each step that is hidden from a seat."""
    chooser, found = random.Random(seed), Findings()
    match = [Moment(undealt(name), rules, show)]
    while not match[-1].play.state.is_terminal() and (moves > 0 or not match[-1].is_decision):
        moves -= match[-1].mover >= 0
        last = match[-1]
        match.append(
            last.then(choose(last.play.state) if choose and last.mover >= 0 else chooser.choice(last.options()))
        )
    seats = range(match[0].play.state.num_players())
    for number in range(len(match) - 1):
        if not any(moment.is_decision for moment in match[number + 1 :]):
            break  # The next thing that a seat is shown is the end.
        waiting = {seat for seat in seats if match[number + 1].known(seat)[0] is None}
        others = [other for other in match[number].options() if other != match[number + 1].step.action]
        chooser.shuffle(others)
        for other in others:
            if not waiting:
                break
            compared = set()
            for seat, real, twin in _alike(match, number, other, waiting):
                compared.add(seat)
                if real.shown(seat) != twin.shown(seat):
                    found.leaks.append((number, seat, real.shown(seat), twin.shown(seat)))
                    return found
            found.compared += [(number, seat) for seat in compared]
            waiting -= compared
        found.deducible += [(number, seat) for seat in waiting]
    return found


def _alike(match, number, other, seats):
    """At each later decision, the seats that the rules have not told the two matches apart for."""
    original, twin = match[number + 1].step.action, match[number].then(other)
    for place in range(number + 1, len(match)):
        real = match[place]
        seats = {seat for seat in seats if real.known(seat) == twin.known(seat)}
        if not seats or real.mover != twin.mover or (place + 1 == len(match) and not real.is_decision):
            return
        if real.is_decision:
            yield from ((seat, real, twin) for seat in seats)
        if place + 1 < len(match):
            action, options = match[place + 1].step.action, twin.options()
            if action not in options:  # If the twin has used that card, the two change places.
                action = original if original in options else options[0]
            twin = twin.then(action)
