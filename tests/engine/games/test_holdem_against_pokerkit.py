"""Plays random hands of `holdem` and of pokerkit side by side, with unequal stacks and raises of any size."""

import json
import random
from collections import Counter
from functools import cached_property, lru_cache

import pytest
from pokerkit import Automation, Mode, NoLimitTexasHoldem, StandardHighHand

from arena_server.engine.choices import with_input
from arena_server.engine.seeds import chosen_seed
from tests.engine.games.support import position_of, shipped_game

BIG_BLIND = 100
DEALING = (Automation.CARD_BURNING, Automation.HOLE_DEALING, Automation.BOARD_DEALING)
AUTOMATIONS = tuple(one for one in Automation if one not in DEALING)
# Few ranks make ties, wheels and the rare hands common.
RANK_SETS = ("23456789TJQKA", "23456789TJQKA", "TJQKA", "A23456")
SITUATIONS = (
    "side pots with several all-ins",
    "a side pot won by another seat than the main pot",
    "a split pot",
    "an odd chip",
    "a short all-in that does not reopen the betting",
    "a raise after a short all-in, by a seat that had not acted",
    "heads-up before the flop",
    "heads-up after the flop",
    "heads-up at a larger table",
)


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "holdem")


class RememberedHand(StandardHighHand):
    """pokerkit ranks the same cards many times in a showdown, which would be half of this test's time."""

    entry = cached_property(StandardHighHand.entry.fget)

    @classmethod
    def from_game(cls, hole_cards, board_cards=()):
        return cls.best_of(tuple(hole_cards), tuple(board_cards))

    @classmethod
    @lru_cache(maxsize=16)
    def best_of(cls, hole_cards, board_cards):
        return super().from_game(hole_cards, board_cards)


class Holdem(NoLimitTexasHoldem):
    hand_types = (RememberedHand,)


def as_theirs(cards):
    return "".join(rank + suit.lower() for rank, suit in cards)


class Hand:
    """One hand in both engines. pokerkit numbers the players from the dealer's left."""

    def __init__(self, game, state, chooser, seen):
        self.game, self.chooser, self.seen = game, chooser, seen
        seats, ranks = state["seats"], chooser.choice(RANK_SETS)
        around = [(state["dealer"] + 1 + offset) % len(seats) for offset in range(len(seats))]
        self.order = [seat for seat in around if seats[seat]["status"] == "in"]
        deck = chooser.sample([rank + suit for rank in ranks for suit in "CDHS"], 17)
        self.to_come, self.number = deck[12:], state["hand"]
        holes = [deck[2 * seat : 2 * seat + 2] if seat in self.order else [] for seat in range(len(seats))]
        self.ours = position_of(game, state | {"holes": holes, "to_come": self.to_come}, len(seats))
        self.stacks = [seats[seat]["stack"] + seats[seat]["staked"] for seat in self.order]
        self.theirs = Holdem.create_state(
            AUTOMATIONS, True, 0, (50, BIG_BLIND), BIG_BLIND, self.stacks, len(self.order), mode=Mode.TOURNAMENT
        )
        # No hand is thrown away before the pots are paid, since pokerkit would then join those with the same winners.
        self.theirs.can_win_now = lambda _index: True
        for seat in self.order:
            self.theirs.deal_hole(as_theirs(holes[seat]))
        self.met, self.all_in, self.acted, self.short_all_in = set(), set(), set(), False

    def play(self):
        while self.catch_up():
            self.compare_and_move()
        self.compare_payoffs()
        self.seen.update({*self.met, "hands"})
        return self.ours

    def catch_up(self):
        """Takes pokerkit to its next decision, and says whether there is one."""
        theirs = self.theirs
        while theirs.status:
            if theirs.can_burn_card("??"):
                theirs.burn_card("??")
                dealt = len(theirs.board_cards)
                theirs.deal_board(as_theirs(self.to_come[dealt : max(3, dealt + 1)]))
                self.acted, self.short_all_in = set(), False
            elif theirs.checking_or_calling_amount == 0 and not theirs.can_complete_bet_or_raise_to():
                theirs.check_or_call()  # With all others all in, it asks for a check that is the only move.
            else:
                return True
        return False

    def compare_and_move(self):
        theirs, index = self.theirs, self.theirs.actor_index
        seat = self.order[index]
        assert list(self.ours.movers) == [seat]
        view, legal = self.ours.observations[seat], self.ours.legal_actions[seat]
        assert (view["hand"], view["board"]) == (self.number, self.to_come[: len(theirs.board_cards)])
        assert [view["seats"][one]["stack"] for one in self.order] == theirs.stacks
        assert [view["seats"][one]["bet"] for one in self.order] == theirs.bets
        assert view["to_call"] == theirs.checking_or_calling_amount
        assert [one for one in legal if one != "raise"] == (["fold", "call"] if theirs.can_fold() else ["check"])
        may_raise = self.compare_raising(seat, index)
        if len(self.order) == 2:
            self.met.add(f"heads-up {'after' if view['board'] else 'before'} the flop")
            self.met |= {"heads-up at a larger table"} if len(view["seats"]) > 2 else set()
        roll = self.chooser.random()
        if may_raise and roll < 0.35:
            choice = with_input("raise", self.raise_theirs(index))
        elif "fold" in legal and roll > 0.85:
            choice = "fold"
            theirs.fold()
        else:
            choice = "call" if "call" in legal else "check"
            if theirs.checking_or_calling_amount == theirs.stacks[index]:
                self.all_in.add(index)
            theirs.check_or_call()
        self.acted.add(index)
        self.seen["decisions"] += 1
        self.ours = self.game.advance(self.ours, choice, chosen_seed(self.chooser.random()))

    def compare_raising(self, seat, index):
        """Whether both allow a raise. They differ in one case, which has a named test in test_holdem.py."""
        theirs, schema = self.theirs, self.ours.inputs_of(seat).get("raise")
        owed, largest = max(theirs.bets) - theirs.bets[index], theirs.completion_betting_or_raising_amount
        if schema is None and theirs.can_complete_bet_or_raise_to():
            # pokerkit takes a round's first all-in as a full raise, even if it is less than the big blind.
            assert index in self.acted
            assert 0 < largest <= owed < BIG_BLIND
            self.seen["pokerkit reopens after less than a big blind"] += 1
            return False
        if schema:
            bounds = (
                theirs.min_completion_betting_or_raising_to_amount,
                theirs.max_completion_betting_or_raising_to_amount,
            )
            assert (schema["minimum"], schema["maximum"]) == bounds
            if self.short_all_in and index not in self.acted:
                self.met.add("a raise after a short all-in, by a seat that had not acted")
        elif self.short_all_in and index in self.acted and theirs.stacks[index] > owed:
            rivals = [one for one in theirs.player_indices if one != index and theirs.statuses[one]]
            if any(theirs.stacks[one] + theirs.bets[one] > max(theirs.bets) for one in rivals):
                self.met.add("a short all-in that does not reopen the betting")
        return schema is not None

    def raise_theirs(self, index):
        theirs, chooser = self.theirs, self.chooser
        least = theirs.min_completion_betting_or_raising_to_amount
        most = theirs.max_completion_betting_or_raising_to_amount
        amount = chooser.choice(
            [least, most, chooser.randint(least, most), chooser.randint(least, min(most, 2 * least))]
        )
        self.short_all_in = amount - max(theirs.bets) < max(BIG_BLIND, theirs.completion_betting_or_raising_amount)
        if amount == most:
            self.all_in.add(index)
        theirs.complete_bet_or_raise_to(amount)
        return amount

    def compare_payoffs(self):
        results = self.ours.observations[0]["results"][self.number - 1 :]
        assert self.ours.rewards == [sum(nets) for nets in zip(*(one["net"] for one in results), strict=True)]
        pushes = [one.amounts for one in self.theirs.operations if hasattr(one, "pot_index")]
        payoffs, odd_chips = list(self.theirs.payoffs), 0
        shares = [{index: chips for index, chips in enumerate(amounts) if chips} for amounts in pushes]
        for pot in shares:
            first, *others = pot
            odd = pot[first] - min(pot.values())
            odd_chips += odd
            # pokerkit gives all of a pot's odd chips to its first winner, and our rules give them one each.
            for index in others[: max(0, odd - 1)]:
                payoffs[first] -= 1
                payoffs[index] += 1
                self.met.add("pokerkit gives one seat several odd chips")
        assert [results[0]["net"][seat] for seat in self.order] == payoffs
        shown = [self.stacks[index] for index, seat in enumerate(self.order) if results[0]["shown"][seat]]
        # The sizes of the all-ins that have a side pot above them.
        depths = {self.stacks[index] for index in self.all_in if sum(one > self.stacks[index] for one in shown) > 1}
        winners = {tuple(pot) for pot in shares}
        situations = {
            "side pots with several all-ins": len(depths) > 1,
            "a side pot won by another seat than the main pot": bool(depths) and len(winners) > 1,
            "a split pot": any(len(pot) > 1 for pot in shares),
            "an odd chip": odd_chips > 0,
        }
        self.met |= {name for name, happened in situations.items() if happened}


def compared(game, hands, seed):
    chooser, seen = random.Random(seed), Counter()
    while seen["hands"] < hands:
        state = json.loads(game.start(chosen_seed(0), chooser.choice([2, 3, 4, 5, 6, 6])).state)
        for one in state["seats"]:
            one["stack"] = chooser.randint(BIG_BLIND + 1, chooser.choice([400, 1500, 1500, 30000])) - one["staked"]
        # pokerkit lets a short big blind lower the price of a call, so a match is left once that could happen.
        while state["turn"] is not None and not any(
            0 < one["stack"] + one["bet"] < BIG_BLIND for one in state["seats"]
        ):
            state = json.loads(Hand(game, state, chooser, seen).play().state)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize(("hands", "least"), [(300, 3), (3000, 30)])
@pytest.mark.sweep("300-3")
def test_turns_moves_raise_bounds_and_payoffs_are_pokerkits(game, hands, least):
    seen = compared(game, hands, seed=hands)
    assert {name: seen[name] for name in SITUATIONS if seen[name] < least} == {}, seen
    assert sum(count for name, count in seen.items() if name.startswith("pokerkit")) < hands / 20
