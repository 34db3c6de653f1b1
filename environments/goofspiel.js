const meta = {
  name: "Goofspiel",
  players: 2,
  simultaneous: true,
  rules: `Bid in secret for four prizes, spending each of your four cards once.

Each seat holds the cards 1, 2, 3 and 4. Prizes worth 4, 3, 2 and 1 points come up in that order.

- For each prize both seats bid a card at once.
- The higher card takes the prize, and equal cards throw it away. You learn who took it, but not what the other seat bid.
- The last cards are played for you, so there are three choices to make.

The seat with more points gets +1 and the other -1. Equal points are a draw.`,
  agent_notes: `An action is the card to bid: "1", "2", "3" or "4". In the observation, prize is the one on offer and hand is your unspent cards. bids lists your bids so far, results says "won", "lost" or "tied" for each, and points has both totals. At the end prize is null, and shown, which was null, lists the other seat's bids.`,
  utility: "zero_sum",
  visibility: "revealed",
  actions: ["1", "2", "3", "4"],
};

const CARDS = [1, 2, 3, 4];
const PRIZES = [4, 3, 2, 1];

const unspent = (bids) => CARDS.filter((card) => !bids.includes(card));
const pointsOf = (winners, seat) =>
  winners.reduce((sum, winner, round) => sum + (winner === seat ? PRIZES[round] : 0), 0);

function playRound(state, [first, second]) {
  state.bids[0].push(first);
  state.bids[1].push(second);
  const higher = first > second ? 0 : 1;
  const winner = first === second ? null : higher;
  state.winners.push(reveal(winner));
}

function init() {
  return { bids: [[], []], winners: [] };
}

function legal_actions(state, player) {
  return unspent(state.bids[player]).map(String);
}

function observe({ bids, winners }, player) {
  const prize = PRIZES[winners.length] ?? null;
  const resultOf = (winner) => (winner === player ? "won" : "lost");
  return {
    prize,
    hand: unspent(bids[player]),
    bids: bids[player],
    results: winners.map((winner) => (winner === null ? "tied" : resultOf(winner))),
    points: { you: pointsOf(winners, player), opponent: pointsOf(winners, 1 - player) },
    shown: prize === null ? bids[1 - player] : null,
  };
}

function step(state, cards) {
  playRound(state, cards.map(Number));
  if (state.winners.length < PRIZES.length - 1) return { state, rewards: [0, 0], terminal: false };
  playRound(state, state.bids.flatMap(unspent));
  const [first, second] = [0, 1].map((seat) => pointsOf(state.winners, seat));
  return { state, rewards: [Math.sign(first - second), Math.sign(second - first)], terminal: true };
}

function render({ prize, hand, bids, results, points, shown }) {
  const slot = '<div class="ui-card slot"></div>';
  const back = '<div class="ui-card ui-back" role="img" aria-label="Face-down card"></div>';
  const face = (card) => `<div class="ui-card">${card}</div>`;
  const rounds = PRIZES.map((worth, round) => {
    const result = results[round];
    const theirs = shown ? face(shown[round]) : back;
    const status = result ?? (worth === prize ? "now" : "later");
    return `<div class="round ${status}" role="group" aria-label="Prize of ${worth}">
      ${result ? theirs : slot}
      <div class="prize"><span class="coin">${worth}</span><span class="ui-label">${status}</span></div>
      ${result ? face(bids[round]) : slot}</div>`;
  });
  const score = (title, total) =>
    `<div class="ui-row"><span class="ui-label">${title}</span><span class="ui-badge">${total} ${total === 1 ? "point" : "points"}</span></div>`;
  const choices = hand.map(
    (card) => `<button class="ui-card" data-action="${card}" aria-label="Bid ${card}">${card}</button>`,
  );
  return {
    html: `<div class="ui-felt ui-stack">
      ${score("Opponent", points.opponent)}
      <div class="ui-grid" style="--columns: 4; --gap: clamp(4px, 1.6vw, 14px); --width: 460px">${rounds.join("")}</div>
      ${score("You", points.you)}
      <div class="ui-row hand">${choices.join("")}</div>
    </div>`,
    css: `
      .ui-felt { gap: 10px }
      .ui-card { font-size: calc(var(--size) * 0.52) }
      .round { --size: clamp(46px, 9vw, 54px); display: grid; justify-items: center; gap: 10px; padding-block: 10px;
        border-radius: 16px; background: #00000026 }
      .now { background: var(--sunken); outline: 2px solid var(--accent) }
      .slot { border: 2px dashed var(--line); background: none; box-shadow: none }
      .prize { display: grid; justify-items: center; gap: 3px }
      .coin { display: grid; place-items: center; width: var(--size); aspect-ratio: 1; border: 4px solid #d19f28;
        border-radius: 50%; background: #f5cf66; color: #4a3503; font-size: 24px; font-weight: 800 }
      .lost .coin, .tied .coin { border-color: #7d8c85; background: #aab7b1; color: #26302c }
      .tied .coin { border-style: dashed; background: none; color: var(--muted) }
      .won .ui-label, .now .ui-label { color: var(--accent) }
      .won > :last-child, .lost > :first-child { outline: 3px solid var(--accent) }
      .hand { --size: clamp(58px, 12vw, 68px); gap: 8px; min-height: calc(var(--size) * 1.4); margin-top: 4px }
      .hand:empty { display: none }`,
  };
}
