const meta = {
  name: "Kuhn poker",
  players: 2,
  rules: `The smallest poker with bluffing: three cards, one each, one bet.

The deck is J, Q, K, from low to high. Each seat antes 1 chip and is dealt a card that only it sees. Seat 0 acts first.

- Before any bet, you may check, or bet 1 more chip.
- Facing a bet, you may fold or call.
- After two checks or a call the cards are shown and the higher one takes the pot.

The reward is the chips won or lost.`,
  agent_notes: `The actions are "pass", which checks or folds, and "bet", which bets or calls.`,
  utility: "zero_sum",
  visibility: "revealed",
  actions: ["pass", "bet"],
};

const NAMES = ["J", "Q", "K"];
const ENDINGS = ["pass pass", "bet pass", "bet bet", "pass bet pass", "pass bet bet"];

const isOver = (bets) => ENDINGS.includes(bets.join(" "));
const isFold = (bets) => bets.includes("bet") && bets.at(-1) === "pass";
const chipsIn = (bets, seat) => 1 + bets.filter((bet, turn) => turn % 2 === seat && bet === "bet").length;

function init() {
  const [first, second, spare] = random.shuffle([0, 1, 2]);
  reveal(NAMES[first], 0);
  reveal(NAMES[second], 1);
  return { cards: [first, second], spare, bets: [] };
}

function legal_actions(state, player) {
  return !isOver(state.bets) && state.bets.length % 2 === player ? meta.actions : [];
}

function observe(state, player) {
  const showdown = isOver(state.bets) && !isFold(state.bets);
  return {
    seat: player,
    card: NAMES[state.cards[player]],
    shown: showdown ? NAMES[state.cards[1 - player]] : null,
    bets: state.bets,
  };
}

function step(state, action) {
  const bets = [...state.bets, reveal(action)];
  if (!isOver(bets)) return { state: { ...state, bets }, rewards: [0, 0], terminal: false };
  const higher = state.cards[0] > state.cards[1] ? 0 : 1;
  const winner = isFold(bets) ? bets.length % 2 : higher;
  const stake = chipsIn(bets, 1 - winner);
  return { state: { ...state, bets }, rewards: winner === 0 ? [stake, -stake] : [-stake, stake], terminal: true };
}

function render({ seat, card, shown, bets }) {
  const wordsAfter = (earlier) =>
    earlier.includes("bet") ? { pass: "Fold", bet: "Call" } : { pass: "Check", bet: "Bet" };
  const face = (name) =>
    name
      ? `<div class="ui-card">${name}<small>♠</small></div>`
      : '<div class="ui-card ui-back" role="img" aria-label="Face-down card"></div>';
  const side = (who, title, name) => {
    const moves = bets.flatMap((bet, turn) => (turn % 2 === who ? [wordsAfter(bets.slice(0, turn))[bet]] : []));
    return `<div class="side"><span class="ui-label">${title}</span>${face(name)}
      <span class="ui-row">${moves.map((move) => `<span class="ui-badge">${move}</span>`).join("")}</span></div>`;
  };
  const pot = chipsIn(bets, 0) + chipsIn(bets, 1);
  const words = wordsAfter(bets);
  return {
    html: `<div class="ui-felt ui-stack">
      ${side(1 - seat, "Opponent", shown)}
      <div class="ui-row pot">${'<span class="chip"></span>'.repeat(pot)}<b>Pot ${pot}</b></div>
      ${side(seat, "You", card)}
      <div class="ui-row choices ${isOver(bets) ? "over" : ""}">
        <button data-action="pass">${words.pass}</button>
        <button data-action="bet" class="ui-primary">${words.bet} 1</button>
      </div>
    </div>`,
    css: `
      .ui-card { --size: clamp(76px, 16vw, 100px); font-family: Georgia, serif }
      .ui-card small { font-size: 0.6em }
      .side { display: grid; grid-template-columns: 1fr auto 1fr; align-items: center; gap: 18px; width: 100% }
      .side .ui-label { justify-self: end }
      .side .ui-row { justify-content: start; gap: 6px }
      .pot { gap: 5px; padding: 10px 18px; border-radius: 99px; background: var(--sunken) }
      .pot b { margin-left: 8px }
      .chip { width: 26px; height: 26px; border: 4px dashed #ffffff; border-radius: 50%; background: #d0382c }
      .choices { margin-top: 6px }
      .choices button { min-width: 112px }
      .over { visibility: hidden }`,
  };
}
