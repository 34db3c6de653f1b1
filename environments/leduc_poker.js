const meta = {
  name: "Leduc poker",
  players: 2,
  rules: `Hold'em in miniature: six cards, one each, one shared, two rounds of betting.

The deck has a J, a Q and a K (low to high) in each of two suits. Each seat antes 1 chip and is dealt a card that only it sees. After a round of betting one shared card is turned up, and a second round follows. Seat 0 opens both rounds.

- Call matches the other seat's chips, and is a check if they are level.
- Raise matches them and adds 2 in the first round or 4 in the second. A round allows two raises, counting the opening bet.
- Fold gives up the pot, and is allowed only when facing a raise.
- A round ends after two checks or a called raise.

At the showdown a pair with the shared card wins, and otherwise the higher card. Suits do not count, and equal ranks split the pot. The reward is the chips won or lost.`,
  agent_notes: `The actions are "fold", "call" and "raise".

In the observation a card is its rank and suit, as in "Ks" or "Jh". card is yours, shared is null in the first round, and shown is the other seat's card at a showdown. bets lists the actions of each of the two rounds, and chips is what seats 0 and 1 have put in.`,
  utility: "zero_sum",
  visibility: "revealed",
  actions: ["fold", "call", "raise"],
};

const DECK = ["Js", "Jh", "Qs", "Qh", "Ks", "Kh"];
const RANKS = "JQK";
const RAISE_SIZES = [2, 4];
const MOST_RAISES = 2;

const isClosed = (round) => round.length > 1 && round.at(-1) === "call";
const roundNumber = (bets) => (isClosed(bets[0]) ? 1 : 0);
const isFold = (bets) => bets[roundNumber(bets)].at(-1) === "fold";
const isShowdown = (bets) => isClosed(bets[1]);
const isOver = (bets) => isFold(bets) || isShowdown(bets);
const strength = (card, shared) => (card[0] === shared[0] ? RANKS.length : RANKS.indexOf(card[0]));

// Cards are drawn only when they are dealt, since a shuffle would multiply the tree that a solver walks.
const drawExcept = (dealt) => random.choice(DECK.filter((card) => !dealt.includes(card)));

function chipsIn(bets) {
  const chips = [1, 1];
  bets.forEach((round, number) => {
    round.forEach((action, turn) => {
      if (action !== "fold") chips[turn % 2] = Math.max(...chips) + (action === "raise" ? RAISE_SIZES[number] : 0);
    });
  });
  return chips;
}

/** Null for a split pot. */
function winnerOf({ cards, shared, bets }) {
  if (isFold(bets)) return bets[roundNumber(bets)].length % 2;
  const [first, second] = cards.map((card) => strength(card, shared));
  if (first === second) return null;
  return first > second ? 0 : 1;
}

function init() {
  const first = drawExcept([]);
  const second = drawExcept([first]);
  return { cards: [reveal(first, 0), reveal(second, 1)], shared: null, bets: [[], []] };
}

function legal_actions({ bets }, player) {
  const round = bets[roundNumber(bets)];
  if (isOver(bets) || round.length % 2 !== player) return [];
  const raises = round.filter((action) => action === "raise").length;
  const allowed = { fold: raises > 0, call: true, raise: raises < MOST_RAISES };
  return meta.actions.filter((action) => allowed[action]);
}

function observe({ cards, shared, bets }, player) {
  const shown = isShowdown(bets) ? cards[1 - player] : null;
  return { seat: player, card: cards[player], shared, shown, bets, chips: chipsIn(bets) };
}

function step(state, action) {
  const { bets } = state;
  bets[roundNumber(bets)].push(reveal(action));
  if (!isOver(bets)) {
    if (roundNumber(bets) === 1 && state.shared === null) {
      const shared = drawExcept(state.cards);
      state.shared = reveal(shared);
    }
    return { state, rewards: [0, 0], terminal: false };
  }
  const winner = winnerOf(state);
  const stake = winner === null ? 0 : chipsIn(bets)[1 - winner];
  return { state, rewards: [0, 1].map((seat) => (seat === winner ? stake : 0 - stake)), terminal: true };
}

function render({ seat, card, shared, shown, bets, chips }) {
  const wordsAfter = (earlier) =>
    earlier.includes("raise") ? { fold: "Fold", call: "Call", raise: "Raise" } : { call: "Check", raise: "Bet" };
  const face = ([rank, suit]) =>
    `<div class="ui-card ${suit === "h" ? "ui-red" : ""}">${rank}<small>${suit === "h" ? "♥" : "♠"}</small></div>`;
  const pile = (count) => `<span class="pile">${'<span class="chip"></span>'.repeat(count)}</span>`;
  const side = (who, title, held) => {
    const rounds = bets.map((round, number) => {
      const moves = round.flatMap((bet, turn) => (turn % 2 === who ? [wordsAfter(round.slice(0, turn))[bet]] : []));
      return moves.length ? `<span class="ui-badge"><small>R${number + 1}</small> ${moves.join(", ")}</span>` : "";
    });
    return `<div class="line">
      <div class="left"><span class="ui-label">${title}</span><span class="stake">${pile(chips[who])}${chips[who]}</span></div>
      ${held ? face(held) : '<div class="ui-card ui-back" role="img" aria-label="Face-down card"></div>'}
      <div class="right">${rounds.join("")}</div></div>`;
  };
  const number = roundNumber(bets);
  const words = wordsAfter(bets[number]);
  const owed = Math.max(...chips) - chips[seat];
  return {
    html: `<div class="ui-felt ui-stack">
      ${side(1 - seat, "Opponent", shown)}
      <div class="line middle">
        <div class="left"><span class="ui-label">Pot</span><b>${chips[0] + chips[1]}</b></div>
        ${shared ? face(shared) : '<div class="ui-card slot">Shared card</div>'}
        <div class="right"><span class="ui-label">Round</span><b>${number + 1} of 2</b></div>
      </div>
      ${side(seat, "You", card)}
      <div class="ui-grid choices ${isOver(bets) ? "over" : ""}" style="--columns: 3; --gap: 8px; --width: 380px">
        <button data-action="fold">Fold</button>
        <button data-action="call">${owed ? `Call ${owed}` : "Check"}</button>
        <button data-action="raise" class="ui-primary">${words.raise} ${RAISE_SIZES[number]}</button>
      </div>
    </div>`,
    css: `
      .ui-card { --size: clamp(64px, 13vw, 88px); font-family: Georgia, serif }
      .ui-card small { font-size: 0.7em }
      .slot { padding: 8px; border: 2px dashed var(--line); background: none; box-shadow: none; color: var(--muted); font: 13px / 1.3 var(--font) }
      .line { display: grid; grid-template-columns: minmax(0, 1fr) auto minmax(0, 1fr); align-items: center;
        gap: clamp(8px, 3vw, 22px); width: 100% }
      .left, .right { display: grid; gap: 4px }
      .left { justify-items: end }
      .right { justify-items: start }
      .middle { max-width: 440px; padding-block: 10px; border-radius: 80px; background: #00000026 }
      .middle b { font-size: clamp(18px, 4vw, 24px); line-height: 1 }
      .ui-badge { padding-inline: 9px; border-radius: 12px; font-size: clamp(12px, 2.4vw, 14px); text-align: left }
      .ui-badge small { margin-right: 2px; color: var(--accent); font-size: inherit }
      .stake { display: flex; align-items: end; gap: 8px; font-size: 18px; font-weight: 700; line-height: 1 }
      .pile { display: grid; gap: 1px }
      .chip { width: 32px; height: 4px; border-radius: 2px;
        background: repeating-linear-gradient(90deg, #e0503f 0 8px, #ffffff 8px 12px) }
      .choices button { padding-inline: 4px }
      .over { visibility: hidden }`,
  };
}
