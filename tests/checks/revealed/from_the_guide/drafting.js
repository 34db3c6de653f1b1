const meta = {
  name: "Market garden",
  players: [2, 4],
  simultaneous: true,
  rules: `Pick a card, pass the rest on, and grow the garden that suits your secret order.

There are three rounds. In each, every seat is dealt five cards. All seats pick one at once and pass the rest on, to the next seat in rounds 1 and 3 and to the previous seat in round 2, until the hands are empty. Picks are planted face up, except for truffles: others see that you took one, but not if it is worth 1, 3 or 5.

After each round, a bean scores 2, a pair of leeks 5, n plums n times n, and the most bees 4, ties included. The gardens are then cleared. Truffles stay face down and score at the end. Each seat also has a different secret order for one of the four face-up kinds, which at the end scores 2 for each such card that it picked in the game. Your rewards are your points.

An action is the name of a card in your hand, such as "leek" or "truffle 3".`,
  visibility: "revealed",
};

const ROUNDS = 3;
const HAND_SIZE = 5;
const CROPS = ["bean", "bee", "leek", "plum"];
const TRUFFLES = ["truffle 1", "truffle 3", "truffle 5"];
const DECK = [...CROPS.flatMap((crop) => Array(13).fill(crop)), ...TRUFFLES.flatMap((card) => Array(4).fill(card))];

const isTruffle = (card) => card.startsWith("truffle");
const count = (cards, kind) => cards.filter((card) => card === kind).length;
const truffleWorth = (cards) => cards.reduce((sum, card) => sum + Number(card.split(" ")[1]), 0);

function deal(state) {
  state.hands = state.seats.map((_, seat) => reveal(state.deck.splice(0, HAND_SIZE).sort(), seat));
}

function init(_seed, { players }) {
  const goals = random.shuffle(CROPS);
  const seats = Array.from({ length: players }, (_, seat) => ({
    goal: reveal(goals[seat], seat),
    garden: [],
    barn: [],
    truffles: [],
    score: 0,
  }));
  const state = { deck: random.shuffle(DECK), seats, hands: [], round: 1, picks: [], over: false };
  deal(state);
  return state;
}

function legal_actions(state, player) {
  return [...new Set(state.hands[player])];
}

function observe(state, player) {
  return {
    seat: player,
    round: state.round,
    hand: state.hands[player],
    deck: state.deck.length,
    last_picks: state.picks,
    seats: state.seats.map(({ goal, garden, barn, truffles, score }, seat) => {
      const open = seat === player || state.over;
      return {
        goal: open ? goal : null,
        garden,
        barn,
        truffles: truffles.map((card) => (open ? card : "truffle")),
        score,
      };
    }),
  };
}

function roundPoints(state, { garden }) {
  const mostBees = Math.max(1, ...state.seats.map((other) => count(other.garden, "bee")));
  const bees = count(garden, "bee") === mostBees ? 4 : 0;
  return 2 * count(garden, "bean") + 5 * Math.floor(count(garden, "leek") / 2) + count(garden, "plum") ** 2 + bees;
}

const finalPoints = ({ goal, barn, truffles }) => 2 * count(barn, goal) + truffleWorth(truffles);

function passHands(state) {
  const players = state.seats.length;
  const from = state.round === 2 ? 1 : players - 1;
  state.hands = state.hands.map((_, seat) => reveal(state.hands[(seat + from) % players], seat));
}

function endRound(state) {
  const points = state.seats.map((seat) => roundPoints(state, seat));
  for (const seat of state.seats) {
    seat.barn = [...seat.barn, ...seat.garden].sort();
    seat.garden = [];
  }
  if (state.round === ROUNDS) {
    state.over = true;
    return points.map((earned, seat) => earned + finalPoints(state.seats[seat]));
  }
  state.round += 1;
  deal(state);
  return points;
}

function step(state, actions) {
  // Everyone sees which kind each seat took, but not what a truffle is worth.
  const faces = reveal(actions.map((card) => (isTruffle(card) ? "truffle" : card)));
  state.picks = faces;
  for (const [seat, card] of actions.entries()) {
    state.hands[seat].splice(state.hands[seat].indexOf(card), 1);
    state.seats[seat][isTruffle(card) ? "truffles" : "garden"].push(card);
  }
  let rewards = state.seats.map(() => 0);
  if (state.hands[0].length > 0) passHands(state);
  else rewards = endRound(state);
  for (const [seat, points] of rewards.entries()) state.seats[seat].score += points;
  return { state, rewards, terminal: state.over };
}

function render({ seat, round, hand, deck, last_picks, seats }) {
  const badges = (cards) => cards.map((card) => `<span class="ui-badge">${card}</span>`).join("");
  const plots = seats.map(
    ({ goal, garden, barn, truffles, score }, other) => `<div class="ui-stack plot">
      <span class="ui-label">${other === seat ? "You" : `Seat ${other}`} · ${score} points · order: ${goal ?? "secret"}</span>
      <div class="ui-row">${badges(garden)}${badges(truffles)}</div>
      <small>Last pick: ${last_picks[other] ?? "none"} · Barn: ${barn.join(", ") || "empty"}</small>
    </div>`,
  );
  return {
    html: `<div class="ui-felt ui-stack">
      <span class="ui-label">Round ${round} of ${ROUNDS} · ${deck} cards in the deck</span>
      ${plots.join("")}
      <div class="ui-row">${hand.map((card) => `<button data-action="${card}">${card}</button>`).join("")}</div>
    </div>`,
    css: ".plot { gap: 4px; width: 100%; padding-bottom: 6px; border-bottom: 1px solid var(--line) }",
  };
}
