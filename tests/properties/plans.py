"""Games that follow a generated plan, and what the contract says that a match of one must show and log.

`Play` shares no code with the referee or the loader.
"""

import json
from dataclasses import asdict, dataclass, field

from hypothesis import strategies as st

from tests.support.games import game_source


@dataclass(frozen=True)
class Turn:
    movers: list[int]
    rewards: list[float]  # Multiplied by one more than the number of movers that say their word.
    noticed_by: list[int]  # The seats whose observation changes.


@dataclass(frozen=True)
class Plan:
    players: int
    simultaneous: bool
    hidden_turns: bool
    turns: list[Turn]
    ending: str  # What the last turn brings: terminal, max_steps or game_error.

    @property
    def source(self):
        """Each seat holds an unguessable word, which is in its observation and in one of its actions."""
        meta = {"players": self.players, "simultaneous": self.simultaneous, "hidden_turns": self.hidden_turns}
        return game_source(
            meta | ({"max_steps": len(self.turns)} if self.ending == "max_steps" else {}),
            top=f"const PLAN = {json.dumps(asdict(self))}; const turn = (n) => PLAN.turns[n % PLAN.turns.length];",
            init="""const noticed = Array(PLAN.players).fill(0);
                const words = noticed.map(() => `w${random.int(2 ** 32)}x${random.int(2 ** 32)}`);
                return { n: 0, noticed, words };""",
            legal_actions="return turn(state.n).movers.includes(player) ? ['wait', `say ${state.words[player]}`] : [];",
            observe="return { word: state.words[player], noticed: state.noticed[player] };",
            step="""const { rewards, noticed_by } = turn(state.n++), last = state.n === PLAN.turns.length;
                if (last && PLAN.ending === 'game_error') throw new Error(`Broke on ${state.words}`);
                for (const seat of noticed_by) state.noticed[seat]++;
                const stake = 1 + [action].flat().filter((one) => one && one !== 'wait').length;
                const terminal = last && PLAN.ending === 'terminal';
                return { state, rewards: rewards.map((reward) => reward * stake), terminal };""",
        )


@st.composite
def plans(draw):
    players, simultaneous = draw(st.sampled_from([2, 3, 4, 1])), draw(st.sampled_from([True, False]))
    seats = st.integers(0, players - 1)
    some = st.lists(st.booleans(), min_size=players, max_size=players).map(
        lambda flags: [seat for seat, flag in enumerate(flags) if flag]
    )
    movers = some.map(lambda chosen: chosen or list(range(players))) if simultaneous else seats.map(lambda one: [one])
    # Quarters add up exactly, in any order.
    rewards = st.lists(st.sampled_from([1, -2, 0, 0.25]), min_size=players, max_size=players) | st.just([0] * players)
    length = draw(st.sampled_from([4, 6, 2, 1]))
    turns = draw(st.lists(st.builds(Turn, movers, rewards, some), min_size=length, max_size=length))
    ending = draw(st.sampled_from(["terminal", "max_steps", "game_error"]))
    return Plan(players, simultaneous, draw(st.booleans()), turns, ending)


@dataclass
class Play:
    plan: Plan
    words: list[str]
    held: dict[int, dict] = field(default_factory=dict)
    decisions: list[dict] = field(default_factory=list)  # Those that were applied, in the log's order.
    payouts: list[list[float]] = field(default_factory=list)  # For each turn.
    end_reason: str | None = None
    ended_by: int | None = None

    @property
    def seats(self):
        return range(self.plan.players)

    @property
    def movers(self):
        return [] if self.end_reason else self.plan.turns[len(self.payouts)].movers

    @property
    def awaited(self):
        return [seat for seat in self.movers if seat not in self.held]

    @property
    def returns(self):
        return [sum(paid[seat] for paid in self.payouts) for seat in self.seats]

    def actions(self, seat):
        return ["wait", f"say {self.words[seat]}"]

    def observation(self, seat):
        noticed = sum(seat in turn.noticed_by for turn in self.plan.turns[: len(self.payouts)])
        return {"word": self.words[seat], "noticed": noticed}

    def view(self, seat):
        mine, over = seat in self.awaited, self.end_reason is not None
        others = [] if self.plan.hidden_turns else [mover for mover in self.movers if mover != seat]
        return {
            "seat": seat,
            "observation": self.observation(seat),
            "legal_actions": self.actions(seat) if mine else [],
            "your_turn": mine,
            "to_move": sorted(others + [seat] * mine),
            "done": over,
            "returns": [total if over or other == seat else None for other, total in enumerate(self.returns)],
            "end_reason": self.end_reason,
            "ended_by": self.ended_by,
        }

    def choose(self, seat, action, rationale=None):
        seen = {"observation": self.observation(seat), "legal_actions": self.actions(seat)}
        self.held[seat] = {"seat": seat, **seen, "action": action, "rationale": rationale}
        if self.awaited:
            return
        turn = len(self.payouts)
        ending = self.plan.ending if turn + 1 == len(self.plan.turns) else None
        if ending != "game_error":
            stake = 1 + sum(choice["action"] != "wait" for choice in self.held.values())
            self.payouts.append([reward * stake for reward in self.plan.turns[turn].rewards])
            self.decisions += [self.held.pop(mover) | {"turn": turn} for mover in sorted(self.held)]
        self.end_reason = ending

    def end(self, reason, by=None):
        self.end_reason, self.ended_by = reason, by

    def step_rows(self):
        for index, decision in enumerate(self.decisions):
            turn = decision["turn"]
            closes = decision["seat"] == self.plan.turns[turn].movers[-1]
            rewards = self.payouts[turn] if closes else [0] * self.plan.players
            terminal = self.end_reason == "terminal" and index == len(self.decisions) - 1
            outcome = {"rewards": rewards, "reward": rewards[decision["seat"]], "terminal": terminal}
            yield {"index": index, **decision, **outcome}

    def transitions(self):
        """By turns and not by rows: a decision earns what is paid from its turn until the seat's next."""
        for decision in self.decisions:
            seat, turn = decision["seat"], decision["turn"]
            own = [one for one in self.decisions if one["seat"] == seat]
            following = next((one for one in own if one["turn"] > turn), None)
            span = slice(0 if decision is own[0] else turn, following and following["turn"])
            yield {
                "seat": seat,
                "obs": decision["observation"],
                "legal": decision["legal_actions"],
                "action": decision["action"],
                "rationale": decision["rationale"],
                "reward": sum(paid[seat] for paid in self.payouts[span]),
                "next_obs": following["observation"] if following else self.observation(seat),
                "next_legal": following["legal_actions"] if following else [],
                "done": not following,
                "terminated": not following and self.end_reason == "terminal",
                "truncated": not following and self.end_reason != "terminal",
            }


def assert_rows_hold(found, expected):
    """Each found row has its expected row's values, and may have other keys."""
    found, expected = list(found), list(expected)
    assert len(found) == len(expected)
    assert [{key: row.get(key) for key in model} for row, model in zip(found, expected, strict=True)] == expected


def assert_logged(episode, play):
    summary = {
        "returns": play.returns,
        "length": len(play.decisions),
        "end_reason": play.end_reason,
        "ended_by": play.ended_by,
        "final_observations": [play.observation(seat) for seat in play.seats],
    }
    assert_rows_hold([episode], [summary])
    assert_rows_hold(episode["steps"], play.step_rows())
    assert_rows_hold(episode["pending_actions"] or [], [play.held[seat] for seat in sorted(play.held)])
