"""The twin test: finds the secrets that never change without a seat's view changing too."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import orjson

from arena_server.checks.declared.carrier_fields import CarrierTest
from arena_server.checks.declared.flows import Flows, Leak
from arena_server.checks.declared.twin_playouts import Pair, Site, replay, sites_at
from arena_server.checks.field_values import is_blank
from arena_server.checks.paths import Change, Path, changes, is_leaf, text_of, value_at
from arena_server.checks.playouts import Playout, Point
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Task

# Two fields that no path names: a list's last item, wherever that is, and its contents in any order.
LAST, CONTENTS = -1, "*"

_PROOF = 40.0
_UNBIASED_PROOF = 12.0
# While the budget lasts, even a proven leak is tried further: a near miss must not fail by bad luck.
_CERTAINTY = 400.0
_COPIES_PER_COUNTEREXAMPLE = 40
# When a secret only traded places with a visible card, it takes many more tries to show that nothing else could move.
_TRADE_WEIGHT = 1 / 6
_SWEEP = 60
_FEWEST_FILLED = 20
_DEAL_SITES = 120
_FEWEST_TWINS = 60
_LEAST_TRIAL_WORK = 12_000
_STATES_COMPARED = 200
_SITES_KEPT = 12
_FEWEST_LINKS = 24
_TRIALS_PER_SUSPECT = 1500
_TURNS_AFTER_NOTICE = 3


@dataclass
class _Evidence:
    """The evidence that one field leaks to one seat."""

    told: int = 0
    # The part of `told` in which another action left the field blank, or filled it.
    told_blank: int = 0
    weight: float = 0.0
    # The part of `weight` from twins picked at random. Repeating a change that once showed would prove almost anything.
    unbiased_weight: float = 0.0
    # Twins in which it changed and, at that turn, the view did not.
    counterexamples: int = 0
    # Twins of the deal in which the view changed with it, though it did not just trade places with a visible card.
    copies: int = 0
    # It differed at some later turn at which the views were alike again.
    faded: bool = False
    by_chance: bool = False
    trials: int = 0
    swept: int = 0
    example: Leak | None = None
    sites: list[tuple[Point, Site]] = field(default_factory=list)

    @property
    def refuted(self) -> bool:
        """One counterexample is enough, unless they are as rare as the collisions of a short hash."""
        return self.counterexamples * _COPIES_PER_COUNTEREXAMPLE > self.copies


@dataclass
class _SeatProgress:
    """What one seat has met so far in one twin."""

    unbiased: bool
    # Everything that it may see has been the same, and so have its own actions.
    blind: bool = True
    noticed_at: int | None = None
    changed: set[Path] = field(default_factory=set)


class TwinTest:
    def __init__(self, flows: Flows, playouts: list[Playout], rng: random.Random) -> None:
        self._flows = flows
        self._rules = flows.fields.rules
        self._playouts = [playout for playout in playouts if playout.positions]
        self._rng = rng
        self._records: defaultdict[tuple[Path, int], _Evidence] = defaultdict(_Evidence)
        self._carrier_test = CarrierTest(flows)
        # For each seat, the rows in which one value has given way to another unseen.
        self._kept_rows: set[tuple[Path, int]] = set()

    def run(self, runner: Runner, budget: float) -> None:
        """Samples the whole game, then spends the rest on looking for counterexamples to each suspected leak."""
        limit = max(300, 12 * len(self._flows.fields.points))
        finished = runner.run(
            islice(self._survey(), limit),
            0.6 * budget,
            at_least=_FEWEST_TWINS + min(2 * _DEAL_SITES, 2 * len(sites_at(self._playouts[0], 0))),
        )
        finished &= runner.run(self._trials(), max(0.6 * budget, _LEAST_TRIAL_WORK))
        if not (finished or (self._flows.twins >= _FEWEST_TWINS and all(map(self._is_proven, self._undecided())))):
            self._flows.decided = False
        runner.run(self._carrier_test.trials(), 0.2 * budget, at_least=_FEWEST_LINKS)
        for (path, seat), record in self._records.items():
            if record.example and self._is_suspect(path, seat, record):
                if self._is_proven(record):
                    self._flows.add_leak(replace(record.example, tries=record.told))
                elif record.told > 2:
                    self._flows.add_reveal(record.example.path, seat, map(self._flows.name, record.example.carriers))

    def suspects(self) -> list[Leak]:
        """With those that are likely but unproven."""
        return [
            record.example
            for (path, seat), record in self._records.items()
            if record.example and record.weight > 3 and self._is_suspect(path, seat, record)
        ]

    def _survey(self) -> Iterator[Task[None]]:
        yield from self._deal_twins()
        for point in islice(cycle(self._flows.fields.points), 100_000):
            playout = point.playout
            if dealt := sites_at(playout, 0):
                yield self._twin(playout, self._rng.choice(dealt), point.turn + 1 if self._rng.random() < 0.15 else 0)
            for turn in (point.turn, self._rng.randint(0, point.turn)):
                if turn and (site := self._any_site(playout, turn)):
                    yield self._twin(playout, site, min(point.turn, turn + 8) + 1)

    def _deal_twins(self) -> Iterator[Task[None]]:
        """Changes each draw of the deal, so that every card is moved at least once."""
        for playout in self._playouts[:2]:
            sites = sites_at(playout, 0)
            for site in self._rng.sample(sites, min(len(sites), _DEAL_SITES)):
                yield self._twin(playout, site, 0)

    def _any_site(self, playout: Playout, turn: int) -> Site | None:
        """A step's one action gets as many tries as all the draws of its shuffle."""
        sites, kind = sites_at(playout, turn), self._rng.choice(["draw", "action"])
        return self._rng.choice([site for site in sites if site.kind == kind] or sites) if sites else None

    def _is_suspect(self, path: Path, seat: int, record: _Evidence) -> bool:
        if record.refuted or not record.told or self._flows.visibility.is_deducible(path):
            return False
        # A peek at a public place tells that a note was taken, and not what it says.
        seldom_filled = record.told_blank and record.told - record.told_blank < _FEWEST_FILLED
        if seldom_filled and (self._flows.row_of(path), seat) in self._kept_rows:
            return False
        # Undeclared bookkeeping of public moves, which the view does not even keep, is no secret.
        return not (record.faded and not record.by_chance and self._flows.visibility.access(path).rule is None)

    def _is_proven(self, record: _Evidence) -> bool:
        return record.weight >= _PROOF and record.unbiased_weight >= _UNBIASED_PROOF and record.swept >= _SWEEP

    def _undecided(self) -> list[_Evidence]:
        suspects = [record for (path, seat), record in self._records.items() if self._is_suspect(path, seat, record)]
        unsettled = [record for record in suspects if record.weight < _CERTAINTY or not self._is_proven(record)]
        return [record for record in unsettled if record.trials < _TRIALS_PER_SUSPECT]

    def _trials(self) -> Iterator[Task[None]]:
        while undecided := self._undecided():
            record = max(undecided, key=lambda one: (not self._is_proven(one), one.weight))
            for _ in range(8):
                if not record.refuted:
                    yield self._trial(record)

    def _trial(self, record: _Evidence) -> Task[None]:
        """Either repeats a change that moved the secret, or sweeps the other changes that came before it."""
        record.trials += 1
        point, site = min(self._rng.choices(record.sites, k=2), key=lambda kept: kept[0].turn)
        other = self._rng.choice(self._playouts)
        playout = other if len(other.positions) > point.turn and self._rng.random() < 0.75 else point.playout
        unbiased = False
        if record.trials % 2 or (record.weight >= _PROOF and not self._is_proven(record)):
            record.swept += 1
            turn = self._rng.choice([0, point.turn, self._rng.randint(0, point.turn)])
            if swept := self._any_site(playout, turn):
                site, unbiased = swept, playout is other or swept.kind == "action"
        if site not in sites_at(playout, site.turn):
            playout = point.playout
        last_turn = point.turn + (0 if record.by_chance else _TURNS_AFTER_NOTICE)
        return self._twin(playout, site, last_turn, unbiased=unbiased)

    def _twin(self, playout: Playout, site: Site, last_turn: int, *, unbiased: bool = True) -> Task[None]:
        by_seat = [_SeatProgress(unbiased) for _ in range(self._rules.players)]

        def compare(pair: Pair) -> bool:
            self._flows.twins += pair.point.turn == site.turn
            fields = self._changed_fields(pair)
            for seat, progress in enumerate(by_seat):
                self._compare_views(pair, site, seat, progress, fields)
            turn = pair.point.turn
            return any(
                progress.noticed_at is None or turn < progress.noticed_at + _TURNS_AFTER_NOTICE for progress in by_seat
            )

        return replay(self._rules, playout, site, last_turn, self._rng, compare)

    def _changed_fields(self, pair: Pair) -> dict[Path, Change]:
        """Each hidden field that differs, with one change inside it."""
        fields: dict[Path, Change] = {}
        lists: dict[Path, list[Change]] = {}
        for change in pair.changes:
            if change.kind != "size" and self._flows.hidden_from(change.path):
                fields[change.path] = change
                for depth, key in enumerate(change.path):
                    if isinstance(key, int) and self._flows.hidden_from(change.path[:depth]):
                        lists.setdefault(change.path[:depth], []).append(change)
        states = [orjson.loads(position.state) for position in (pair.point.position, pair.twin)] if lists else []
        for path, inside in lists.items():
            real, twin = (value_at(state, path) for state in states)
            if sorted(map(text_of, real)) != sorted(map(text_of, twin)):
                fields[*path, CONTENTS] = Change(inside[0].path, "value", real, twin)
            for change in inside if len(self._flows.fields.lengths.get(path, ())) > 1 else ():
                if change.path[len(path)] == len(real) - 1:
                    fields[*path, LAST, *change.path[len(path) + 1 :]] = change
        return fields

    def _compare_views(
        self, pair: Pair, site: Site, seat: int, progress: _SeatProgress, fields: dict[Path, Change]
    ) -> None:
        seeing = self._flows.seeing
        secrets = {path: change for path, change in fields.items() if seat not in seeing(_whole(path, change))}
        visible = [change for change in pair.changes if seat in seeing(change.path)]
        resized = any(change.kind == "size" and seat not in seeing(change.path) for change in pair.changes)
        new = [path for path in secrets if path not in progress.changed]
        progress.changed.update(new)
        progress.blind &= not (visible or resized or seat in pair.acted)
        views = self._rules.view(pair.point.position, seat), self._rules.view(pair.twin, seat)
        if views[0] == views[1]:
            for path in secrets:
                self._records[path, seat].faded = True
            for path in new:
                self._records[path, seat].counterexamples += 1
                if path == secrets[path].path and not _has_blank(secrets[path]):
                    self._kept_rows.add((self._flows.row_of(path), seat))
            return
        first_notice = progress.noticed_at is None
        progress.noticed_at = pair.point.turn if progress.noticed_at is None else progress.noticed_at
        if not (first_notice and secrets):
            return
        turn_came = self._rules.meta.hidden_turns and views[0].to_move != views[1].to_move
        if progress.blind and not turn_came:
            change = secrets[(new or list(secrets))[0]]
            self._flows.add_twin_leak(Leak("read", seat, change.path, (change.before, change.after), views, pair.point))
        elif not (
            pair.diverged or seat in pair.acted or (resized and site.kind == "action") or (turn_came and progress.blind)
        ):
            carriers = tuple(change.path for change in visible[:8])
            leak = Leak("told", seat, (), (None, None), views, pair.point, carriers)
            self._add_evidence(leak, pair, site, {path: secrets[path] for path in new}, visible, progress)

    def _add_evidence(
        self,
        leak: Leak,
        pair: Pair,
        site: Site,
        secrets: dict[Path, Change],
        visible: list[Change],
        progress: _SeatProgress,
    ) -> None:
        real = [change for path, change in secrets.items() if path == change.path]
        traded = is_trade(real, visible)
        weight = _TRADE_WEIGHT if traded else 1
        for path, change in secrets.items():
            if path == change.path and site.kind == "action" and site.turn == leak.point.turn:
                self._carrier_test.note(pair, site.place, leak.seat, path, leak.carriers)
            elif path == change.path and not (traded and site.kind == "draw"):
                self._flows.add_reveal(path, leak.seat, map(self._flows.name, leak.carriers))
            record = self._records[path, leak.seat]
            if self._is_unheld_deck(path, change, real) or self._is_dealt_in_place(path, change, visible):
                continue
            record.told += 1
            record.told_blank += site.kind == "action" and path == change.path and _has_blank(change)
            record.copies += not traded and leak.point.turn == 0
            record.weight += weight
            record.unbiased_weight += weight * progress.unbiased
            record.by_chance |= site.kind == "draw"
            if len(record.sites) < _SITES_KEPT:
                record.sites.append((leak.point, site))
            known = record.example
            if known is None or (traded, _plainness(leak)) < (known.by_elimination, _plainness(known)):
                named = path if _whole(path, change) != change.path else change.path
                record.example = replace(leak, path=named, values=(change.before, change.after), by_elimination=traded)

    def _is_unheld_deck(self, path: Path, change: Change, secrets: list[Change]) -> bool:
        """Anyone can count what is left in a deck that nobody holds. Its secret is its order."""
        whole = _whole(path, change)
        if whole == change.path or self._flows.seeing(whole):
            return False
        return all(secret.path[: len(whole)] == whole for secret in secrets)

    def _is_dealt_in_place(self, path: Path, change: Change, visible: list[Change]) -> bool:
        """A deck that stays as shuffled, and is dealt from by an index, keeps the cards that it has dealt."""
        deck = next((path[:at] for at, key in enumerate(path) if isinstance(key, int)), None)
        if deck is None or self._flows.seeing(deck) or any(row[: len(deck)] == deck for row in self._moving_rows):
            return False
        return any(
            (dealt.before, dealt.after) == (change.before, change.after) and self._is_moving(dealt.path)
            for dealt in visible
        )

    def _is_moving(self, path: Path) -> bool:
        return any(self._flows.row_of(path[:at]) in self._moving_rows for at in range(1, len(path) + 1))

    @cached_property
    def _moving_rows(self) -> set[Path]:
        """The rows that play changes."""
        points = islice(self._flows.fields.parsed, _STATES_COMPARED)
        return {
            self._flows.row_of(change.path)
            for point, state in points
            for change in islice(changes(orjson.loads(point.playout.positions[0].state), state), 200)
        }


def _has_blank(change: Change) -> bool:
    return is_blank(change.before) or is_blank(change.after)


def _plainness(leak: Leak) -> tuple[bool, int, int]:
    """The twin that changes the fewest visible fields is the least likely to blame an unrelated one."""
    return leak.point.turn > 0, len(leak.carriers), leak.point.turn


def _whole(path: Path, change: Change) -> Path:
    """The real field that a record's path stands for."""
    return path[:-1] if path[-1:] == (CONTENTS,) and isinstance(change.before, list) else change.path


def is_trade(secrets: list[Change], visible: list[Change]) -> bool:
    """A value left the secrets and turned up where the seat may look, as when a shuffle swaps two cards."""
    left = _members(change.before for change in secrets) - _members(change.after for change in secrets)
    arrived = _members(change.after for change in visible) - _members(change.before for change in visible)
    return bool(left & arrived)


def _members(values: Iterator[Any]) -> Counter[str]:
    return Counter(text_of(member) for value in values for member in ([value] if is_leaf(value) else value))
