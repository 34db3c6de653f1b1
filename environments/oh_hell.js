const meta = {
  name: "Oh Hell",
  players: [3, 4],
  rules: `Bid how many tricks you will take, then take exactly that many.

This is one round with a 52-card deck, and aces are high. Each seat is dealt 7 cards, and one more is turned up to make its suit trumps. The rest stay unseen.

- From seat 0 up, each seat bids from 0 to 7. The last seat may not make the bids add up to 7, so somebody must miss.
- Seat 0 leads the first trick. You must follow the suit that was led if you can, and otherwise may play any card.
- The highest trump takes the trick, or with no trump the highest card of the suit led. Its winner leads the next.

After the seventh trick each seat scores 1 for each trick that it took, and 10 more if that is exactly its bid.`,
  agent_notes: `The ids are "bid <number>" and "play <card>", such as "play TH". A card is its rank, from low to high 2 to 9, T (ten), J, Q, K, A, and then its suit: C, D, H or S.

In the observation, hand is your cards, trump_card is the one turned up, and turn is the seat to move (null at the end). bids (null until made) and taken are by seat. trick is the trick in play and tricks are the finished ones, oldest first. Each has its leader and its cards in the order played, and a finished one has its winner.`,
  utility: "general",
  visibility: "revealed",
  // The file runs afresh for every call, so this list waits until it is asked for.
  get actions() {
    return [...BIDS.map((bid) => `bid ${bid}`), ...wholeDeck().map((card) => `play ${card}`)];
  },
};

const RANKS = "23456789TJQKA";
// Black and red alternate, which makes a sorted hand easy to read.
const SUITS = "CDSH";
const HAND_SIZE = 7;
const BIDS = [0, 1, 2, 3, 4, 5, 6, 7];
const EXACT_BONUS = 10;

const wholeDeck = () => [...SUITS].flatMap((suit) => [...RANKS].map((rank) => rank + suit));
const suitOf = (card) => card[1];
const rankOf = (card) => RANKS.indexOf(card[0]);
const placeOf = (card) => SUITS.indexOf(suitOf(card)) * RANKS.length + rankOf(card);
const sorted = (cards) => cards.toSorted((one, other) => placeOf(one) - placeOf(other));
const takenBy = (tricks, seat) => tricks.filter(({ winner }) => winner === seat).length;
const scoreOf = (bid, taken) => taken + (taken === bid ? EXACT_BONUS : 0);
const totalOf = (bids) => bids.reduce((sum, bid) => sum + (bid ?? 0), 0);

function winnerOf({ leader, cards }, trumpCard, players) {
  const suit = cards.some((card) => suitOf(card) === suitOf(trumpCard)) ? suitOf(trumpCard) : suitOf(cards[0]);
  const best = sorted(cards.filter((card) => suitOf(card) === suit)).at(-1);
  return (leader + cards.indexOf(best)) % players;
}

function init(_seed, { players }) {
  const [trump_card, ...stock] = random.shuffle(wholeDeck());
  const hands = Array.from({ length: players }, () => sorted(stock.splice(0, HAND_SIZE)));
  reveal(trump_card);
  for (const [seat, hand] of hands.entries()) reveal(hand, seat);
  const bids = hands.map(() => null);
  return { hands, stock, trump_card, bids, trick: { leader: 0, cards: [] }, tricks: [], turn: 0 };
}

function legal_actions({ hands, bids, trick, turn }, player) {
  if (player !== turn) return [];
  if (bids[player] === null) {
    const barred = player === bids.length - 1 ? HAND_SIZE - totalOf(bids) : null;
    return BIDS.filter((bid) => bid !== barred).map((bid) => `bid ${bid}`);
  }
  const following = trick.cards.length ? hands[player].filter((card) => suitOf(card) === suitOf(trick.cards[0])) : [];
  return (following.length ? following : hands[player]).map((card) => `play ${card}`);
}

function observe({ hands, trump_card, bids, trick, tricks, turn }, player) {
  const taken = bids.map((_, seat) => takenBy(tricks, seat));
  return { seat: player, hand: hands[player], trump_card, bids, taken, trick, tricks, turn };
}

function step(state, action) {
  const [verb, subject] = reveal(action).split(" ");
  const { hands, bids, trick, tricks, turn } = state;
  if (verb === "bid") bids[turn] = Number(subject);
  else {
    hands[turn] = hands[turn].filter((card) => card !== subject);
    trick.cards.push(subject);
  }
  state.turn = (turn + 1) % hands.length;
  if (trick.cards.length === hands.length) {
    const winner = winnerOf(trick, state.trump_card, hands.length);
    tricks.push({ ...trick, winner });
    state.trick = { leader: winner, cards: [] };
    state.turn = tricks.length < HAND_SIZE ? winner : null;
  }
  const terminal = state.turn === null;
  return { state, rewards: bids.map((bid, seat) => (terminal ? scoreOf(bid, takenBy(tricks, seat)) : 0)), terminal };
}

/** The tricks record every card played and every suit not followed, so the latest observation is enough. */
function sample_state(history, player) {
  const { hand, trump_card, bids, trick, tricks, turn } = history.at(-1).observation;
  const seats = bids.map((_, seat) => ({ seat, size: HAND_SIZE, voids: new Set() }));
  const seen = [trump_card, ...hand];
  for (const { leader, cards } of [...tricks, trick]) {
    for (const [order, card] of cards.entries()) {
      const holder = seats[(leader + order) % seats.length];
      holder.size--;
      if (suitOf(card) !== suitOf(cards[0])) holder.voids.add(suitOf(cards[0]));
      seen.push(card);
    }
  }
  const unseen = wholeDeck().filter((card) => !seen.includes(card));
  // The seat with the fewest suits picks first, so that a deal seldom has to start again.
  const others = seats.filter(({ seat }) => seat !== player).sort((one, other) => other.voids.size - one.voids.size);
  for (;;) {
    const hands = seats.map(() => hand);
    let stock = unseen;
    for (const { seat, size, voids } of others) {
      hands[seat] = sorted(random.shuffle(stock.filter((card) => !voids.has(suitOf(card)))).slice(0, size));
      stock = stock.filter((card) => !hands[seat].includes(card));
    }
    if (others.every(({ seat, size }) => hands[seat].length === size)) {
      return { hands, stock: random.shuffle(stock), trump_card, bids, trick, tricks, turn };
    }
  }
}

/** Bids what its high cards and trumps should take, then tries for tricks until it has its bid, and ducks after. */
function bot_action({ observation: { seat, hand, trump_card, bids, taken, trick }, legal_actions: legal, players }) {
  const isTrump = (card) => suitOf(card) === suitOf(trump_card);
  // Roughly the chance that a card takes a trick. It falls with each higher rank, and faster at a fuller table.
  const chance = (card) => {
    const higher = RANKS.length - 1 - rankOf(card);
    return isTrump(card) ? (1 - players / 40) ** higher : (1.3 - players / 7) * (1 - players / 9) ** higher;
  };
  const expected = hand.reduce((sum, card) => sum + chance(card), 0);
  const subjects = legal.map((action) => action.split(" ")[1]);
  if (bids[seat] === null) {
    const [nearest] = subjects.sort((one, other) => Math.abs(one - expected) - Math.abs(other - expected));
    return `bid ${nearest}`;
  }
  const cards = subjects.sort((one, other) => chance(one) - chance(other));
  // Once it is over its bid, each further trick is still worth a point.
  const wantsTrick = taken[seat] !== bids[seat];
  if (!trick.cards.length) return `play ${wantsTrick ? cards.at(-1) : cards[0]}`;
  const wins = (card) => winnerOf({ ...trick, cards: [...trick.cards, card] }, trump_card, players) === seat;
  const [winners, losers] = [cards.filter(wins), cards.filter((card) => !wins(card))];
  const isLast = trick.cards.length === players - 1;
  if (!wantsTrick) return `play ${losers.at(-1) ?? (isLast ? winners.at(-1) : winners[0])}`;
  if (!winners.length) return `play ${losers[0]}`;
  const isSafe = isLast || (isTrump(winners[0]) && !isTrump(trick.cards[0]));
  return `play ${isSafe ? winners[0] : winners.at(-1)}`;
}

const SUIT_SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANK_NAMES = { T: "10", J: "Jack", Q: "Queen", K: "King", A: "Ace" };

const cardName = ([rank, suit]) => `${RANK_NAMES[rank] ?? rank} of ${SUIT_NAMES[suit]}`;
const cardFace = (card) =>
  `<span role="img" aria-label="${cardName(card)}">${card[0].replace("T", "10")}<br>${SUIT_SIGNS[suitOf(card)]}</span>`;
const cardClass = (card) => ("DH".includes(suitOf(card)) ? "ui-card ui-red" : "ui-card");

function shownCard(card, extra = "") {
  return `<span class="${cardClass(card)} ${extra}" data-key="${card}">${cardFace(card)}</span>`;
}

function prompt({ seat, hand, bids, taken, trick, turn }) {
  if (turn === null) return `You bid ${bids[seat]} and took ${taken[seat]}.`;
  if (turn !== seat) return `Seat ${turn} is ${bids[turn] === null ? "bidding" : "playing"}.`;
  if (bids[seat] === null) {
    const barred = HAND_SIZE - totalOf(bids);
    const limit = seat === bids.length - 1 && barred >= 0 ? ` As last bidder you may not say ${barred}.` : "";
    return `How many tricks will you take?${limit}`;
  }
  if (!trick.cards.length) return "Lead any card.";
  const led = suitOf(trick.cards[0]);
  return hand.some((card) => suitOf(card) === led)
    ? `Follow ${SUIT_NAMES[led]}.`
    : `You have no ${SUIT_NAMES[led]}: play any card.`;
}

function render(observation) {
  const { seat, hand, trump_card, bids, taken, trick, tricks, turn } = observation;
  const players = bids.length;
  const nameOf = (who) => (who === seat ? "You" : `Seat ${who}`);
  const cardFrom = ({ leader, cards }, who) => cards[(who - leader + players) % players];
  const ahead = trick.cards.length ? winnerOf(trick, trump_card, players) : null;
  const places = bids.map((bid, who) => {
    const card = cardFrom(trick, who);
    const standing = bid === null ? "" : taken[who] === bid ? "exact" : taken[who] > bid ? "over" : "";
    const middle =
      turn === null
        ? `<span class="score">Score<b>${scoreOf(bid, taken[who])}</b></span>`
        : card
          ? shownCard(card, who === ahead ? "best" : "")
          : `<span class="space">${who === trick.leader ? "leads" : ""}</span>`;
    return `<div class="place ${who === turn ? "moving" : ""}"><b>${nameOf(who)}</b>${middle}
      <span class="tally ${standing}">${bid === null ? "No bid yet" : `Bid ${bid}<br>Took ${taken[who]}`}</span></div>`;
  });
  const trickRow = (past, number) => {
    const cards = bids.map((_, who) => {
      const card = cardFrom(past, who);
      return `<span>${card ? shownCard(card, who === past.winner ? "best" : "") : ""}</span>`;
    });
    return `<div class="past">
      <small>Trick ${number + 1}: ${nameOf(past.leader)} led, ${nameOf(past.winner).toLowerCase()} won</small>
      <div class="columns">${cards.join("")}</div></div>`;
  };
  const rows = tricks.map(trickRow).reverse();
  const held = hand.map(
    (card) => `<button class="${cardClass(card)} ${suitOf(card) === suitOf(trump_card) ? "trump" : ""}"
      data-key="${card}" data-action="play ${card}">${cardFace(card)}</button>`,
  );
  const offers =
    bids[seat] === null
      ? BIDS.map((bid) => `<button class="ui-primary" data-action="bid ${bid}" aria-label="Bid ${bid}">${bid}</button>`)
      : [];
  return {
    html: `<div class="ui-felt ui-stack" style="--players: ${players}">
      <div class="ui-row heading">${shownCard(trump_card, "trump")}
        <span><b>Trumps are ${SUIT_NAMES[suitOf(trump_card)]}</b><br>
          Bids total ${totalOf(bids)} for ${HAND_SIZE} tricks</span></div>
      <div class="columns">${places.join("")}</div>
      ${rows[0] ?? ""}
      <p>${prompt(observation)}</p>
      ${offers.length ? `<div class="bids">${offers.join("")}</div>` : ""}
      <div class="hand ${turn === seat && !offers.length ? "choosing" : ""}">${held.join("")}</div>
      ${rows.length > 1 ? `<details><summary>Earlier tricks</summary>${rows.slice(1).join("")}</details>` : ""}
    </div>`,
    css: `
      .ui-felt { gap: 12px; padding: clamp(10px, 2.5vw, 20px) }
      .ui-card { --size: clamp(48px, 9vw, 66px); font-family: Georgia, serif; font-variant-numeric: lining-nums }
      .ui-card span { font-size: 1.25em; line-height: 1 }
      .heading { font-size: 14px; text-align: left }
      .heading b { font-size: 17px }
      .heading .ui-card { --size: 38px }
      .trump { background: #fff0bd }
      .best { outline: 3px solid var(--accent); outline-offset: 1px }
      .columns { display: grid; grid-template-columns: repeat(var(--players), minmax(0, 1fr)); gap: 6px;
        width: min(100%, 540px); margin-inline: auto }
      .place { display: grid; align-content: start; justify-items: center; gap: 7px; padding: 6px 2px;
        border: 2px solid transparent;
        border-radius: 14px; background: var(--sunken); font-size: 14px }
      .moving { border-color: var(--accent) }
      .space, .score { display: grid; place-content: center; width: clamp(48px, 9vw, 66px); aspect-ratio: 1 / 1.4;
        color: var(--muted); font-size: 12px }
      .space { border: 1px dashed var(--line); border-radius: 7px }
      .score b { color: var(--accent); font-size: 30px; line-height: 1.1 }
      .tally { display: grid; align-content: center; min-height: 36px; padding: 2px 7px; border-radius: 8px;
        font-size: 13px; line-height: 1.2 }
      .exact { background: #b9f0c4; color: #10331c }
      .over { background: #ffc9bf; color: #5a1208 }
      .past, details { width: 100% }
      .past > small { display: block; margin-bottom: 5px; color: var(--muted); font-size: 13px }
      .past .ui-card { --size: 34px }
      details .past { margin-top: 8px }
      summary { padding: 3px; color: var(--muted); font-size: 14px; cursor: pointer }
      .bids { display: grid; grid-template-columns: repeat(8, 52px); gap: 6px }
      .bids button { padding: 0 }
      .hand { display: flex; justify-content: center; gap: clamp(3px, 1vw, 8px); width: 100% }
      .hand .ui-card { --size: clamp(40px, 10.5vw, 76px) }
      .choosing [aria-disabled="true"] { translate: 0 6px; filter: brightness(0.72) }
      .ui-felt :focus-visible { outline-color: var(--ink) }
      @media (max-width: 560px) {
        .bids { grid-template-columns: repeat(4, 60px) }
      }`,
  };
}
