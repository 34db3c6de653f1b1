// Three seats and several rounds. A challenge shows the dice, which are then rolled again.
const meta = {
  players: 3,
  visibility: { "dice.$seat": "owner", bid: "everyone", turn: "everyone", shown: "everyone" },
};
const BIDS = [1, 2, 3, 4].flatMap((count) => [1, 2, 3, 4, 5, 6].map((face) => `${count}x${face}`));
const roll = (count) => Array.from({ length: count }, () => 1 + random.int(6)).sort();

function init() {
  return { dice: [3, 3, 3].map(roll), bid: null, turn: 0, shown: null };
}

function legal_actions(state, player) {
  return player === state.turn ? [...BIDS.slice(BIDS.indexOf(state.bid) + 1), ...(state.bid ? ["liar"] : [])] : [];
}

function observe(state, player) {
  return {
    options: legal_actions(state, player),
    mine: state.dice[player],
    counts: state.dice.map((dice) => dice.length),
    bid: state.bid,
    shown: state.shown,
  };
}

function step(state, action) {
  const rewards = [0, 0, 0];
  if (action !== "liar") return { state: { ...state, bid: action, turn: (state.turn + 1) % 3 }, rewards, terminal: false };
  const [count, face] = state.bid.split("x").map(Number);
  const loser = state.dice.flat().filter((die) => die === face).length >= count ? state.turn : (state.turn + 2) % 3;
  const dice = state.dice.map((own, seat) => roll(own.length - (seat === loser)));
  rewards[loser] = -1;
  return { state: { dice, bid: null, turn: loser, shown: state.dice }, rewards, terminal: dice[loser].length === 0 };
}
