const meta = {
  name: "Three tricks",
  players: 2,
  rules: `Win two of three tricks with a hand that only you can see.

Each seat is dealt three of the cards 1 to 9. Seat 0 leads a card, the other seat answers, and the higher card takes the trick. The winner of a trick leads the next. Whoever takes more tricks gets +1, and the other seat -1.

An action is the number of a card in your hand.`,
  // Every draw of `random` and every move is secret until `reveal` says who may know it.
  visibility: "revealed",
};

const CARDS = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const HAND_SIZE = 3;

const sorted = (cards) => cards.toSorted((a, b) => a - b);
const tricksWon = (tricks, seat) => tricks.filter((trick) => trick.winner === seat).length;

function init() {
  const deck = random.shuffle(CARDS);
  const hands = [sorted(deck.splice(0, HAND_SIZE)), sorted(deck.splice(0, HAND_SIZE))];
  for (const [seat, hand] of hands.entries()) reveal(hand, seat);
  return { hands, stock: deck, led: null, tricks: [], turn: 0 };
}

function legal_actions(state, player) {
  return player === state.turn ? state.hands[player].map(String) : [];
}

// `reveal` sends nothing, so name each field that the seat gets. The checks hold this to what was revealed.
function observe(state, player) {
  return {
    seat: player,
    hand: state.hands[player],
    opponent_cards: state.hands[1 - player].length,
    led: state.led,
    tricks: state.tricks,
  };
}

function step(state, action) {
  const mover = state.turn;
  const card = Number(action);
  // Cards are played face up. Who takes the trick follows from them, and needs no reveal of its own.
  reveal(card);
  state.hands[mover] = state.hands[mover].filter((held) => held !== card);
  if (state.led === null) {
    return { state: { ...state, led: card, turn: 1 - mover }, rewards: [0, 0], terminal: false };
  }
  const winner = card > state.led ? mover : 1 - mover;
  const tricks = [...state.tricks, { cards: [state.led, card], winner }];
  const terminal = tricks.length === HAND_SIZE;
  const rewards = [0, 1].map((seat) => (terminal ? Math.sign(tricksWon(tricks, seat) - HAND_SIZE / 2) : 0));
  return { state: { ...state, led: null, tricks, turn: winner }, rewards, terminal };
}

// The page disables the controls that are not legal now, so render need not know whose turn it is.
function render({ seat, hand, opponent_cards, led, tricks }) {
  const back = '<div class="ui-card ui-back" role="img" aria-label="Face-down card"></div>';
  const past = tricks.map(
    ({ cards, winner }) => `<span class="ui-badge">${cards.join(" v ")}: ${winner === seat ? "won" : "lost"}</span>`,
  );
  return {
    html: `<div class="ui-felt ui-stack">
      <span class="ui-label">Opponent · tricks ${tricksWon(tricks, 1 - seat)}</span>
      <div class="ui-row hand">${back.repeat(opponent_cards)}</div>
      ${led === null ? '<div class="ui-card slot"></div>' : `<div class="ui-card">${led}</div>`}
      <div class="ui-row hand">
        ${hand.map((card) => `<button class="ui-card" data-action="${card}">${card}</button>`).join("")}
      </div>
      <span class="ui-label">You · tricks ${tricksWon(tricks, seat)}</span>
      <div class="ui-row past">${past.join("")}</div>
    </div>`,
    css: `
      .hand { min-height: 96px }
      .past { min-height: 26px }
      .slot { border: 2px dashed var(--line); background: none; box-shadow: none }`,
  };
}
