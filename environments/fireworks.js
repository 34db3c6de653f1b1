const meta = {
  name: "Fireworks",
  players: [2, 4],
  rules: `Build five fireworks as a team, seeing every hand but your own.

The deck has five colours: red, yellow, green, blue and white. Each has three 1s, two each of 2, 3 and 4, and one 5. Each seat holds 5 cards, or 4 with four seats. The team builds one stack for each colour, from 1 up to 5, and shares 8 hints and 3 fuses.

Seat 0 starts. On your turn do one of these:
- Play a card. If it is the next of its stack, every seat scores +1, and a 5 also wins back a spent hint. Otherwise it is discarded and a fuse burns.
- Discard a card, which wins back a hint. It is not allowed while the team has all 8.
- Spend a hint to point out every card of one colour or rank in another seat's hand. It must match at least one.

After a play or a discard you draw a card. Once the last is drawn, every seat has one more turn, the one who drew it included. The game also ends at the perfect score of 25, or when the third fuse burns, which takes back every point scored.`,
  agent_notes: `The ids are "play <slot>", "discard <slot>" and "hint <seat> <colour or rank>", such as "hint 1 red" or "hint 0 3". Slots count from 0, the oldest card. After a play or a discard, the later cards move down and you draw into the last slot. A card is its colour (R, Y, G, B or W) and rank, as in "G3".

In the observation, hands lists each seat's cards by slot. Each has card (null for your own until the end), and colours and ranks: what the hints given so far still allow it to be. stacks has each colour's height, hints and fuses are those left, turn is the seat to move (null at the end), and turns_left is null until the deck is empty. recent holds the last round of moves, oldest first: each has seat and action, with card and scored for a play, card for a discard, and for a hint slots: those that it matched at the time.`,
  utility: "cooperative",
  visibility: "revealed",
  // The file runs afresh for every call, so this list waits until it is asked for.
  get actions() {
    const hints = [0, 1, 2, 3].flatMap((seat) => TOPICS.map((topic) => `hint ${seat} ${topic}`));
    return [...["play", "discard"].flatMap((verb) => [0, 1, 2, 3, 4].map((slot) => `${verb} ${slot}`)), ...hints];
  },
};

const COLOURS = "RYGBW";
const RANKS = "12345";
const RANKS_IN_A_COLOUR = "1112233445";
const COLOUR_NAMES = { R: "red", Y: "yellow", G: "green", B: "blue", W: "white" };
const TOPICS = [...Object.values(COLOUR_NAMES), ...RANKS];
const MOST_HINTS = 8;
const FUSES = 3;
const PERFECT_SCORE = 25;

const wholeDeck = () => [...COLOURS].flatMap((colour) => [...RANKS_IN_A_COLOUR].map((rank) => colour + rank));
const noClue = () => ({ colours: COLOURS, ranks: RANKS });
const matches = ([colour, rank], topic) => topic === rank || topic === COLOUR_NAMES[colour];
const othersThan = (holder, hands) => [...hands.keys()].filter((seat) => seat !== holder);
const scoreOf = (stacks) => Object.values(stacks).reduce((sum, height) => sum + height);

function init(_seed, { players }) {
  const deck = random.shuffle(wholeDeck());
  const hands = Array.from({ length: players }, () => deck.splice(0, players < 4 ? 5 : 4));
  for (const [holder, hand] of hands.entries()) reveal(hand, othersThan(holder, hands));
  return {
    hands,
    deck,
    clues: hands.map((hand) => hand.map(noClue)),
    stacks: { R: 0, Y: 0, G: 0, B: 0, W: 0 },
    discards: [],
    hints: MOST_HINTS,
    fuses: FUSES,
    turn: 0,
    turns_left: null,
    recent: [],
  };
}

function legal_actions({ hands, hints, turn }, player) {
  if (player !== turn) return [];
  const verbs = hints < MOST_HINTS ? ["play", "discard"] : ["play"];
  const hintsFor = (hand, seat) =>
    TOPICS.filter((topic) => hand.some((card) => matches(card, topic))).map((topic) => `hint ${seat} ${topic}`);
  return [
    ...verbs.flatMap((verb) => hands[player].map((_, slot) => `${verb} ${slot}`)),
    ...hands.flatMap((hand, seat) => (hints > 0 && seat !== player ? hintsFor(hand, seat) : [])),
  ];
}

function observe({ hands, deck, clues, ...table }, player) {
  const hides = (seat) => seat === player && table.turn !== null;
  return {
    seat: player,
    hands: hands.map((hand, seat) =>
      hand.map((card, slot) => ({ card: hides(seat) ? null : card, ...clues[seat][slot] })),
    ),
    deck_size: deck.length,
    ...table,
  };
}

function giveHint(state, seat, topic) {
  const [kind, symbol] = RANKS.includes(topic) ? ["ranks", topic] : ["colours", topic[0].toUpperCase()];
  const slots = state.hands[seat].flatMap((card, slot) => (matches(card, topic) ? [slot] : []));
  reveal(slots);
  for (const [slot, clue] of state.clues[seat].entries()) {
    clue[kind] = slots.includes(slot) ? symbol : clue[kind].replace(symbol, "");
  }
  state.hints--;
  return { slots };
}

function spendCard(state, verb, slot) {
  const [hand, clues] = [state.hands[state.turn], state.clues[state.turn]];
  const [card] = hand.splice(slot, 1);
  reveal(card);
  clues.splice(slot, 1);
  if (state.deck.length) {
    const drawn = state.deck.shift();
    hand.push(reveal(drawn, othersThan(state.turn, state.hands)));
    clues.push(noClue());
  }
  const [colour, rank] = [card[0], Number(card[1])];
  const scored = verb === "play" && state.stacks[colour] === rank - 1;
  if (scored) state.stacks[colour] = rank;
  else state.discards = [...state.discards, card].sort();
  if (verb === "discard" || (scored && rank === 5)) state.hints = Math.min(MOST_HINTS, state.hints + 1);
  else if (!scored) state.fuses--;
  return verb === "play" ? { card, scored } : { card };
}

function step(state, action) {
  const [verb, number, topic] = reveal(action).split(" ");
  const players = state.hands.length;
  const outcome = verb === "hint" ? giveHint(state, Number(number), topic) : spendCard(state, verb, Number(number));
  state.recent = [...state.recent, { seat: state.turn, action, ...outcome }].slice(-players);
  if (!state.deck.length) state.turns_left = state.turns_left === null ? players : state.turns_left - 1;

  const score = scoreOf(state.stacks);
  const terminal = state.fuses === 0 || state.turns_left === 0 || score === PERFECT_SCORE;
  state.turn = terminal ? null : (state.turn + 1) % players;
  const reward = state.fuses === 0 ? -score : Number(outcome.scored === true);
  return { state, rewards: Array(players).fill(reward), terminal };
}

/** The deck without the stacked cards and those of `seen`, which has null for a hidden card. */
function cardsLeft(stacks, seen) {
  const stacked = [...COLOURS].flatMap((colour) => [...RANKS.slice(0, stacks[colour])].map((rank) => colour + rank));
  const left = wholeDeck();
  for (const card of [...stacked, ...seen]) {
    if (card) left.splice(left.indexOf(card), 1);
  }
  return left;
}

/** The clues keep all that the hints said, so the latest observation is enough. */
function sample_state(history, player) {
  const { seat, hands, deck_size, ...table } = history.at(-1).observation;
  const unseen = cardsLeft(table.stacks, [...table.discards, ...hands.flat().map((held) => held.card)]);
  const candidates = hands[player]
    .filter(({ card }) => !card)
    .map(({ colours, ranks }) =>
      unseen.flatMap(([colour, rank], place) => (colours.includes(colour) && ranks.includes(rank) ? [place] : [])),
    );
  // Starting again when two slots take the same card makes every hand that fits equally likely.
  let places;
  do places = candidates.map((fitting) => random.choice(fitting));
  while (new Set(places).size < places.length);
  return {
    hands: hands.map((hand) => hand.map(({ card }, slot) => card ?? unseen[places[slot]])),
    deck: random.shuffle(unseen.filter((_, place) => !places.includes(place))),
    clues: hands.map((hand) => hand.map(({ colours, ranks }) => ({ colours, ranks }))),
    ...table,
  };
}

/**
 * A partner with two habits that people pick up quickly. A hint means "play the newest of these cards that could be
 * playable", and the card to discard is the oldest that no hint has named. On the last fuse it plays only sure cards.
 */
function bot_action({ observation, legal_actions: legal }) {
  const { seat, hands, stacks, discards, hints, fuses, recent } = observation;
  const isPlayable = (card) => stacks[card[0]] === card[1] - 1;
  const isSpent = (card) => stacks[card[0]] >= card[1];
  const live = cardsLeft(stacks, discards);
  const isVital = (card) => !isSpent(card) && live.indexOf(card) === live.lastIndexOf(card);
  const isNamed = ({ colours, ranks }) => colours.length === 1 || ranks.length === 1;
  // For each slot, the cards of `pool` that its clues allow.
  const guessesAt = (hand, pool) =>
    hand.map(({ colours, ranks }) => pool.filter((card) => colours.includes(card[0]) && ranks.includes(card[1])));
  const slotToPlay = (guesses, pointed) => {
    const sure = guesses.findIndex((cards) => cards.every(isPlayable));
    return sure >= 0 || fuses === 1 ? sure : (pointed.findLast((slot) => guesses[slot].some(isPlayable)) ?? -1);
  };
  const slotToDiscard = (hand, guesses) => {
    const risks = guesses.map((cards, slot) => {
      if (cards.every(isSpent)) return -1;
      return isNamed(hand[slot]) ? 1 + cards.filter(isVital).length / cards.length : 0;
    });
    return risks.indexOf(Math.min(...risks));
  };
  const pointedAt = (holder) => {
    const fresh = recent.slice(recent.findLastIndex((move) => move.seat === holder) + 1);
    return fresh.findLast(({ action }) => action.startsWith(`hint ${holder}`))?.slots ?? [];
  };

  const kinds = [...new Set(live)];
  const others = hands.map((_, at) => (seat + at) % hands.length).slice(1);
  // `due` is the card that a teammate means to play, if any.
  const plans = others.map((holder) => {
    const [hand, guesses] = [hands[holder], guessesAt(hands[holder], kinds)];
    return { holder, hand, guesses, due: hand[slotToPlay(guesses, pointedAt(holder))]?.card };
  });
  // The best hint starts a play, and the next best saves the last copy of a card from the next seat's discard.
  const offers = plans.flatMap(({ holder, hand, guesses, due }, wait) => {
    const doomed = slotToDiscard(hand, guesses);
    const isUrgent = !wait && !due && isVital(hand[doomed].card);
    return TOPICS.filter((topic) => legal.includes(`hint ${holder} ${topic}`)).map((topic) => {
      const pointed = [...hand.keys()].filter((slot) => matches(hand[slot].card, topic));
      const after = guesses.map((cards, slot) =>
        cards.filter((card) => matches(card, topic) === pointed.includes(slot)),
      );
      const played = hand[slotToPlay(after, pointed)]?.card;
      const isTaken = plans.some((plan) => plan.holder !== holder && plan.due === played);
      const misleads = played && (!isPlayable(played) || isTaken);
      const helps = played ? !due || !isPlayable(due) : isUrgent && pointed.includes(doomed);
      const learnt = after.reduce((sum, cards, slot) => sum + Math.log(guesses[slot].length / cards.length), 0);
      const worth = misleads ? -100 : (helps ? (played ? 200 : 100) : 0) + learnt - 3 * wait;
      return { action: `hint ${holder} ${topic}`, worth, isUrgent: isUrgent && helps && !misleads };
    });
  });
  offers.sort((one, other) => other.worth - one.worth);
  const [best, rescue] = [offers[0], offers.find((offer) => offer.isUrgent)];

  const seen = hands.flat().map(({ card }) => card);
  const guesses = guessesAt(hands[seat], cardsLeft(stacks, [...discards, ...seen]));
  const slot = slotToPlay(guesses, pointedAt(seat));
  if (slot >= 0) return `play ${slot}`;
  if (rescue) return rescue.action;
  // With hints to spare, one that only informs is better than a discard.
  const isWorthHinting = hints === MOST_HINTS || best?.worth > (hints > 4 ? 1 : 50);
  return isWorthHinting ? best.action : `discard ${slotToDiscard(hands[seat], guesses)}`;
}

/** Numbers for a learner. Seats count from the observer's own, so that one policy can play them all. */
function encode_observation({ seat, hands, deck_size, stacks, discards, hints, fuses, turn, turns_left, recent }) {
  const players = hands.length;
  const seats = hands.map((_, offset) => (seat + offset) % players);
  const slots = players < 4 ? [0, 1, 2, 3, 4] : [0, 1, 2, 3];
  const symbols = [...COLOURS, ...RANKS];
  const numbers = [deck_size / 64, hints / MOST_HINTS, fuses / 4];
  const mark = (values, present) => {
    for (const value of values) numbers.push(present.includes(value) ? 1 : 0);
  };
  mark([...seats.keys()], [seat]);
  mark(seats, [turn]);
  mark([...seats.keys(), players], [turns_left]);
  for (const colour of COLOURS) {
    mark(RANKS, RANKS.slice(0, stacks[colour]));
    for (const rank of RANKS) numbers.push(discards.filter((card) => card === colour + rank).length / 4);
  }
  for (const held of seats.flatMap((holder) => slots.map((slot) => hands[holder][slot]))) {
    mark(symbols, held?.card ?? "");
    mark(symbols, held ? held.colours + held.ranks : "");
  }
  for (const move of seats.map((_, age) => recent.at(-1 - age))) {
    const [verb, number, topic] = move?.action.split(" ") ?? [];
    mark(seats, [move?.seat]);
    mark(["play", "discard", "hint"], [verb]);
    mark(seats, topic ? [Number(number)] : []);
    mark(TOPICS, [topic]);
    mark(slots, move?.slots ?? [Number(number)]);
    mark(symbols, move?.card ?? "");
    mark([true], [move?.scored]);
  }
  return numbers;
}

/** Each colour bursts in its own pattern, so that colour is never the only sign. */
function burst(colour) {
  const [rays, dashes] = { R: [12, "none"], Y: [8, "0 5"], G: [6, "none"], B: [16, "3 4"], W: [10, "6 4 0 9"] }[colour];
  const strokes = Array.from({ length: rays }, (_, ray) => {
    const angle = (2 * Math.PI * ray) / rays;
    const at = (radius) => `${(radius * Math.sin(angle)).toFixed(1)} ${(radius * Math.cos(angle)).toFixed(1)}`;
    return `M${at(7)}L${at(18)}`;
  });
  return `<svg class="burst" viewBox="-20 -20 40 40" aria-hidden="true">
    <path d="${strokes.join("")}" stroke-dasharray="${dashes}"/></svg>`;
}

const chip = ([colour, rank]) => `<span class="chip ${colour}">${colour}${rank}</span>`;

function cardFace(colour, rank) {
  const emblem = colour ? `${burst(colour)}<small>${COLOUR_NAMES[colour]}</small>` : "";
  return `<span class="face ${colour ?? "unknown"}"><b>${rank ?? "?"}</b>${emblem}</span>`;
}

function clueLines({ colours, ranks }) {
  const label = `Could be ${[...colours].map((colour) => COLOUR_NAMES[colour]).join(", ")}; ${[...ranks].join(", ")}`;
  const letters = colours === COLOURS ? "any colour" : colours.replace(/./g, '<b class="$&">$&</b>');
  const told = colours.length === 1 || ranks.length === 1;
  return `<span class="clue ${told ? "told" : ""}" role="img" aria-label="${label}">
    ${letters}<br>${ranks === RANKS ? "any rank" : `<b>${ranks}</b>`}</span>`;
}

function moveSentence({ seat, action, card, scored, slots }, viewer) {
  const [verb, target, topic] = action.split(" ");
  const who = seat === viewer ? "You" : `Seat ${seat}`;
  if (verb === "discard") return `${who} discarded ${chip(card)}`;
  if (verb === "play") return `${who} played ${chip(card)}${scored ? " for a point" : " and burnt a fuse"}`;
  const whom = Number(target) === viewer ? "you" : `seat ${target}`;
  return `${who} told ${whom}: <b>${topic}</b> in ${slots.length > 1 ? "slots" : "slot"} ${slots.join(", ")}`;
}

function handRow(hand, owner, { seat, turn, recent }) {
  const mine = owner === seat;
  // A hint's slots go stale once the hand's owner has moved.
  const fresh = recent.slice(recent.findLastIndex((move) => move.seat === owner) + 1);
  const pointed = fresh.flatMap(({ action, slots }) => (action.startsWith(`hint ${owner}`) ? slots : []));
  const known = (symbols) => (symbols.length === 1 ? symbols : null);
  const cards = hand.map((held, slot) => {
    const [colour, rank] = held.card ?? [known(held.colours), known(held.ranks)];
    return `<button class="ui-plain held ${pointed.includes(slot) ? "pointed" : ""}" data-pick="${owner} ${slot}">
      ${mine ? `<span class="slot">slot ${slot}</span>` : ""}${cardFace(colour, rank)}${clueLines(held)}</button>`;
  });
  const offers = hand.map(({ card }, slot) => {
    const hint = (topic) => {
      const count = hand.filter((held) => matches(held.card, topic)).length;
      return `<button class="ui-primary" data-action="hint ${owner} ${topic}">Hint ${topic}
        <small>(${count} ${count > 1 ? "cards" : "card"})</small></button>`;
    };
    const buttons = mine
      ? `<button class="ui-primary" data-action="play ${slot}">Play</button>
        <button data-action="discard ${slot}">Discard</button>`
      : hint(COLOUR_NAMES[card[0]]) + hint(card[1]);
    return `<div class="ui-row offer" data-after="${owner} ${slot}">${buttons}</div>`;
  });
  return `<div class="hand ${owner === turn ? "moving" : ""} ${mine ? "mine" : ""}">
    <span class="ui-label">${mine ? `You (seat ${seat})` : `Seat ${owner}`}${owner === turn ? " · to move" : ""}</span>
    <div class="cards">${cards.join("")}</div>${offers.join("")}</div>`;
}

function render(observation) {
  const { seat, hands, deck_size, stacks, discards, hints, fuses, turn, turns_left, recent } = observation;
  const tokens = (name, left, most) =>
    `<span class="tokens ${name.toLowerCase()}">${name} ${left}
      ${Array.from({ length: most }, (_, at) => `<i class="${at < left ? "left" : ""}"></i>`).join("")}</span>`;
  const columns = [...COLOURS].map((colour) => {
    const lost = discards.filter((card) => card[0] === colour);
    return `<div class="stack ${colour}" style="--height: ${stacks[colour]}">
      <span class="rocket ${stacks[colour] ? "" : "unlit"}">${burst(colour)}</span>
      <span><b>${stacks[colour]}</b> ${COLOUR_NAMES[colour]}</span>
      <span class="lost">${lost.map(chip).join("")}</span></div>`;
  });
  const others = hands.map((_, at) => (seat + at) % hands.length).slice(1);
  const advice = "Pick your card to play or discard it, or a teammate’s to hint. Under each is what its holder knows.";
  const moves = recent.map((move) => `<li>${moveSentence(move, seat)}</li>`);
  return {
    html: `<div class="night">
      <div class="status"><b>${fuses ? `Score ${scoreOf(stacks)} of ${PERFECT_SCORE}` : "Out of fuses: score 0"}</b>
        <span>${turns_left === null ? `Deck ${deck_size}` : `Deck empty · turns left: ${turns_left}`}</span>
        ${tokens("Hints", hints, MOST_HINTS)}${tokens("Fuses", fuses, FUSES)}</div>
      <div class="sky">${columns.join("")}
        <small>${discards.length ? "Discards lie under their stacks" : "No discards yet"}</small></div>
      <div class="hands">${[...others, seat].map((owner) => handRow(hands[owner], owner, observation)).join("")}</div>
      ${moves.length ? `<ol>${moves.join("")}</ol>` : ""}
      ${turn === seat ? `<p>${advice}</p>` : ""}
    </div>`,
    css: `
      .night { --ink: #f5f4ff; --muted: #b9bde0; --sunken: #0e1029; --line: #555b94; --accent: #ffd84d;
        --on-accent: #0e1029;
        display: grid; gap: 10px; padding: clamp(8px, 2vw, 16px); border-radius: 18px; background: #1c2048;
        color: var(--ink); font-size: 14px }
      .night :is(:focus-visible, [aria-pressed="true"]) { outline: 3px solid var(--ink); outline-offset: 1px }
      .R { --colour: #ff7d73 }
      .Y { --colour: #ffd84d }
      .G { --colour: #5fdc8b }
      .B { --colour: #6db8ff }
      .W { --colour: #f5f4ff }
      .status { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 2px 14px;
        padding: 0 4px }
      .status b { font-size: 17px }
      .tokens { display: flex; align-items: center; gap: 3px }
      .tokens i { width: 11px; height: 11px; border: 1px solid var(--line); border-radius: 50% }
      .hints .left { border: 0; background: #6db8ff }
      .fuses i { width: 8px; height: 16px; border-radius: 4px 4px 1px 1px }
      .fuses .left { border: 0; background: #ff7d73 }
      .sky { display: grid; grid-template-columns: repeat(5, minmax(0, 1fr)); gap: 2px; padding: 6px 4px;
        border-radius: 12px; background: var(--sunken) }
      .sky > small { grid-column: 1 / -1; color: var(--muted); font-size: 11px }
      .stack { display: grid; align-content: start; justify-items: center; color: var(--colour); font-size: 12px }
      .stack b { font-size: 20px }
      .burst { fill: none; stroke: currentColor; stroke-linecap: round; stroke-width: 2.6 }
      .rocket { display: grid; place-items: center; width: min(100%, 76px); aspect-ratio: 1 }
      .rocket .burst { width: calc(40% + 12% * var(--height)); filter: drop-shadow(0 0 5px currentColor) }
      .unlit .burst { color: var(--line); filter: none }
      .lost { display: flex; flex-wrap: wrap; justify-content: center; gap: 2px }
      .chip { padding: 0 3px; border-radius: 4px; background: var(--colour); color: var(--sunken); font-size: 11px;
        font-weight: 700 }
      .hands { display: flex; flex-wrap: wrap; justify-content: center; gap: 6px }
      .hand { flex: 0 1 max(320px, 50% - 3px); min-width: 0; padding: 4px 4px 6px; border: 1px solid var(--line);
        border-radius: 12px }
      .moving { border-color: var(--accent) }
      .moving .ui-label { color: var(--accent) }
      .night .ui-label { font-size: 11px }
      .cards { display: flex; justify-content: center; gap: 5px; margin-top: 4px }
      .held { display: grid; flex: 0 1 62px; gap: 5px; min-width: 0; border-radius: 8px; transition: translate 0.12s }
      .held[aria-disabled="false"]:hover { translate: 0 -3px }
      .slot { color: var(--muted); font-size: 10px; font-weight: 400; line-height: 1 }
      .face { display: grid; grid-template-columns: auto auto; place-content: center; place-items: center; gap: 2px;
        height: 60px;
        border-radius: 8px; background: var(--colour); color: var(--sunken); line-height: 1 }
      .face b { font-size: 26px }
      .face .burst { width: 24px }
      .face small { grid-column: 1 / -1; font-size: 11px }
      .unknown { grid-template-columns: auto; background: var(--line); color: var(--ink) }
      .pointed .face { box-shadow: 0 0 0 2px var(--sunken), 0 0 0 4px var(--accent) }
      .clue { padding: 2px 0; border: 1px solid transparent; border-radius: 6px;
        background: var(--sunken); color: var(--muted); font-size: 10px; font-weight: 400; line-height: 14px;
        white-space: nowrap }
      .clue b { color: var(--colour, var(--ink)); font-size: 12px; letter-spacing: 1px; line-height: 1 }
      .told { border-color: var(--ink) }
      .offer { gap: 6px; margin-top: 8px }
      .offer button { padding: 6px 10px; font-size: 13px }
      ol { margin: 0; padding: 6px 10px; border-radius: 12px; background: var(--sunken); color: var(--muted);
        font-size: 13px; list-style: none }
      li:last-child { color: var(--ink) }
      p { margin: 0; color: var(--muted); font-size: 12px }`,
  };
}
