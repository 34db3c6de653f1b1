const meta = {
  name: "No-limit hold'em",
  players: [2, 6],
  rules: `Poker with two cards of your own, five shared cards, and bets of any size.

Each seat starts with 20,000 chips and keeps its stack from hand to hand. A match is 4 hands for two or four seats, 5 for five, and 6 for three or six. Your score is the chips that you won or lost. A seat with none left is out.

- The two seats after the dealer post blinds of 50 and 100, and the next seat acts first. With only two seats left, the dealer posts 50 and acts first.
- There is more betting after the flop (three shared cards), the turn and the river (one each). It starts after the dealer.
- A bet is at least 100, and a raise adds at least as much as the last one. You may always go all in for less, but a seat that has acted may raise again only if it faces a full raise in all.
- At the showdown every hand left is shown, and the best five of seven cards win. From the top: straight flush, four of a kind, full house, flush, straight, three of a kind, two pair, pair, high card.
- You win from each seat no more than you put in. The rest makes side pots. Equal hands split a pot, and odd chips go one each to the first winners after the dealer.`,
  agent_notes: `The ids are fold, check, call and raise. raise also makes the first bet of a round. Its input is the whole number to raise TO: your total bet in this round, with what you have already put in.

A card is a rank (2 to 9, T, J, Q, K, A) and a suit (C, D, H, S). In the observation, cards are yours and board is shared. hand counts from 1, and turn is the seat to move (null at the end). seats has each seat's stack (chips behind), bet (in this round), staked (in this hand, with bet), status (in, folded or out) and last (its latest move in this round, or null). level is the bet to match, min_raise the smallest full raise, and to_call what a call costs you. log holds the latest 60 moves, each with the seat's bet after it. results has each finished hand's board, the cards shown and the net chips, both by seat.

Each hand pays its net chips as a reward.`,
  utility: "zero_sum",
  visibility: "revealed",
  actions: ["fold", "check", "call", "raise"],
  // Six hands of nothing but smallest raises and calls fit in this.
  max_steps: 8000,
};

const RANKS = "23456789TJQKA";
const SUITS = "CDHS";
const STACK = 20000;
const SMALL_BLIND = 50;
const BIG_BLIND = 100;
const MOVES_KEPT = 60;
const KIND_UNIT = 13 ** 5;

const wholeDeck = () => [...SUITS].flatMap((suit) => [...RANKS].map((rank) => rank + suit));
const rankOf = (card) => RANKS.indexOf(card[0]);
const placeOf = (card) => rankOf(card) * 4 + SUITS.indexOf(card[1]);
const sorted = (cards) => cards.toSorted((one, other) => placeOf(other) - placeOf(one));
// Every seat deals equally often, unless one goes out.
const handsFor = (players) => (players < 4 ? 2 * players : players);
const potOf = (seats) => seats.reduce((sum, { staked }) => sum + staked, 0);
const streetOf = (board) => ["preflop", "flop", "turn", "river"][Math.max(0, board.length - 2)];
const isIn = ({ status }) => status === "in";
const canBet = (one) => isIn(one) && one.stack > 0;
/** Every seat's number, clockwise, ending with `seat`. */
const following = (seats, seat) => seats.map((_, offset) => (seat + 1 + offset) % seats.length);
/** The highest bet that another seat could still make. */
const reachOfRivals = (seats, seat) =>
  Math.max(0, ...seats.map((one, who) => (who !== seat && isIn(one) ? one.bet + one.stack : 0)));

function toCall({ seats, level }, seat) {
  const { bet, stack } = seats[seat];
  return isIn(seats[seat]) ? Math.max(0, Math.min(stack, Math.min(level, reachOfRivals(seats, seat)) - bet)) : 0;
}

function mayRaise({ seats, level, min_raise }, seat) {
  const { bet, stack, last } = seats[seat];
  // A seat that has acted matched the level of that moment, so the difference is all that was raised since.
  const open = last === null || level - bet >= min_raise - level;
  return open && bet + stack > level && reachOfRivals(seats, seat) > level;
}

/** The top rank of the best straight, or -1. `ranks` are distinct and fall. */
function straightIn(ranks) {
  const run = ranks[0] === 12 ? [...ranks, -1] : ranks;
  return run.find((rank, at) => run[at + 4] === rank - 4) ?? -1;
}

/** A number that is higher for a better hand: its kind, and then five ranks in base 13. */
function strengthOf(cards) {
  const score = (kind, ranks) => [0, 1, 2, 3, 4].reduce((sum, at) => sum * 13 + (ranks[at] ?? 0), kind);
  const falling = sorted(cards);
  const counts = Array(13).fill(0);
  for (const card of cards) counts[rankOf(card)]++;
  const ranks = [...new Set(falling.map(rankOf))];
  const [first, second] = ranks.toSorted((one, other) => counts[other] - counts[one] || other - one);
  const kickers = (count, ...used) => [...used, ...ranks.filter((rank) => !used.includes(rank)).slice(0, count)];
  const suited = [...SUITS].map((suit) => falling.filter((card) => card[1] === suit));
  const flush = suited.find((some) => some.length >= 5)?.map(rankOf);
  if (flush && straightIn(flush) >= 0) return score(8, [straightIn(flush)]);
  if (counts[first] === 4) return score(7, kickers(1, first));
  if (counts[first] === 3 && counts[second] >= 2) return score(6, [first, second]);
  if (flush) return score(5, flush);
  if (straightIn(ranks) >= 0) return score(4, [straightIn(ranks)]);
  if (counts[first] === 3) return score(3, kickers(2, first));
  if (counts[second] === 2) return score(2, kickers(1, first, second));
  return counts[first] === 2 ? score(1, kickers(3, first)) : score(0, ranks);
}

/** The main pot and then the side pots, each with its claimants in order from the dealer's left. */
function potsOf({ seats, dealer }) {
  const live = following(seats, dealer).filter((seat) => isIn(seats[seat]));
  const caps = [...new Set(live.map((seat) => seats[seat].staked))].sort((one, other) => one - other);
  const upTo = (cap) => seats.reduce((sum, { staked }) => sum + Math.min(staked, cap), 0);
  return caps.map((cap, at) => ({
    chips: upTo(at === caps.length - 1 ? Infinity : cap) - upTo(caps[at - 1] ?? 0),
    claimants: live.filter((seat) => seats[seat].staked >= cap),
  }));
}

function pay(one, chips) {
  one.stack -= chips;
  one.bet += chips;
  one.staked += chips;
}

function startRound(state, level) {
  for (const one of state.seats) Object.assign(one, { bet: 0, last: null });
  Object.assign(state, { level, min_raise: level + BIG_BLIND });
}

/** Returns the big blind's seat. */
function deal(state) {
  const { seats } = state;
  const deck = random.shuffle(wholeDeck());
  for (const one of seats) one.status = one.stack > 0 ? "in" : "out";
  state.hand++;
  state.holes = seats.map((one, seat) => (isIn(one) ? reveal(sorted(deck.splice(0, 2)), seat) : []));
  Object.assign(state, { board: [], to_come: deck.slice(0, 5) });
  startRound(state, BIG_BLIND);
  const order = following(seats, state.dealer).filter((seat) => isIn(seats[seat]));
  const [small, big] = order.length === 2 ? order.toReversed() : order;
  pay(seats[small], Math.min(SMALL_BLIND, seats[small].stack));
  pay(seats[big], Math.min(BIG_BLIND, seats[big].stack));
  return big;
}

function settle(state) {
  const { seats, holes, board } = state;
  const contested = seats.filter(isIn).length > 1;
  const shown = reveal(seats.map((one, seat) => (contested && isIn(one) ? holes[seat] : [])));
  const strengths = shown.map((cards) => (cards.length ? strengthOf([...cards, ...board]) : 0));
  const net = seats.map(({ staked }) => 0 - staked);
  for (const { chips, claimants } of potsOf(state)) {
    const best = Math.max(...claimants.map((seat) => strengths[seat]));
    const winners = claimants.filter((seat) => strengths[seat] === best);
    for (const [order, seat] of winners.entries()) {
      net[seat] += Math.floor(chips / winners.length) + (order < chips % winners.length ? 1 : 0);
    }
  }
  for (const [seat, one] of seats.entries())
    Object.assign(one, { stack: one.stack + one.staked + net[seat], staked: 0 });
  startRound(state, 0);
  state.results.push({ board: [...board], shown, net });
  return net;
}

/** Deals cards and hands until a seat after `previous` has a decision, or the match is over. Returns the rewards. */
function moveOn(state, previous) {
  const { seats } = state;
  const rewards = seats.map(() => 0);
  for (let from = previous; ; ) {
    const contested = seats.filter(isIn).length > 1;
    const waits = (seat) =>
      toCall(state, seat) > 0 ||
      (canBet(seats[seat]) && seats[seat].last === null && reachOfRivals(seats, seat) > seats[seat].bet);
    state.turn = following(seats, from).find(waits) ?? null;
    if (state.turn !== null) return rewards;
    if (contested && state.board.length < 5) {
      state.board.push(...reveal(state.to_come.splice(0, state.board.length ? 1 : 3)));
      startRound(state, 0);
      from = state.dealer;
      continue;
    }
    for (const [seat, chips] of settle(state).entries()) rewards[seat] += chips;
    const left = following(seats, state.dealer).filter((seat) => seats[seat].stack > 0);
    if (left.length === 1 || state.hand === handsFor(seats.length)) return rewards;
    state.dealer = left[0];
    from = deal(state);
  }
}

function init(_seed, { players }) {
  const seats = Array.from({ length: players }, () => ({ stack: STACK, bet: 0, staked: 0, status: "in", last: null }));
  // This dealer gives seat 0 the first decision.
  const state = { hand: 0, dealer: Math.max(0, players - 3), seats, log: [], results: [] };
  moveOn(state, deal(state));
  return state;
}

function legal_actions(state, player) {
  if (player !== state.turn) return [];
  return [...(toCall(state, player) ? ["fold", "call"] : ["check"]), ...(mayRaise(state, player) ? ["raise"] : [])];
}

function action_inputs({ seat, seats, level, min_raise, to_call }) {
  const maximum = seats[seat].bet + seats[seat].stack;
  const minimum = Math.min(min_raise, maximum);
  const pot = potOf(seats) + to_call;
  const sizes = [minimum, level + Math.round(pot / 2), level + pot, maximum];
  return {
    raise: {
      type: "integer",
      title: level ? "Raise to" : "Bet",
      description: "Your whole bet in this round.",
      minimum,
      maximum,
      examples: [...new Set(sizes.filter((size) => size >= minimum && size <= maximum))],
    },
  };
}

function step(state, action, input) {
  reveal([action, input]);
  const seat = state.turn;
  const one = state.seats[seat];
  if (action === "fold") one.status = "folded";
  if (action === "call") pay(one, toCall(state, seat));
  if (action === "raise") {
    pay(one, input - one.bet);
    // A short all-in leaves the size of a full raise as it was.
    state.min_raise = input + Math.max(input - state.level, state.min_raise - state.level);
    state.level = input;
  }
  one.last = action;
  const move = { hand: state.hand, street: streetOf(state.board), seat, action, bet: one.bet };
  state.log = [...state.log, move].slice(-MOVES_KEPT);
  const rewards = moveOn(state, seat);
  return { state, rewards, terminal: state.turn === null };
}

function observe(state, seat) {
  const { hand, dealer, turn, holes, board, seats, level, min_raise, log, results } = state;
  const to_call = toCall(state, seat);
  return { seat, hand, dealer, turn, cards: holes[seat], board, seats, level, min_raise, to_call, log, results };
}

/** Only cards are hidden. They are drawn evenly, with no regard to how their holders have bet. */
function sample_state(history, player) {
  const { hand, dealer, turn, cards, board, seats, level, min_raise, log, results } = history.at(-1).observation;
  const deck = random.shuffle(wholeDeck().filter((card) => !cards.includes(card) && !board.includes(card)));
  const holes = seats.map(({ status }, seat) =>
    seat === player ? cards : status === "out" ? [] : sorted(deck.splice(0, 2)),
  );
  const to_come = deck.slice(0, 5 - board.length);
  return { hand, dealer, seats, log, results, holes, board, to_come, level, min_raise, turn };
}

const RIVAL_HANDS_TRIED = 40;

/** Roughly how often two cards beat two others, before any shared card is seen. */
function promiseOf(cards) {
  const [high, low] = cards.map(rankOf).sort((one, other) => other - one);
  if (high === low) return 0.5 + 0.029 * high;
  return 0.29 + 0.0205 * high + 0.01 * low + (cards[0][1] === cards[1][1] ? 0.03 : 0);
}

/** The share of hands that the seat's own beats as things stand. A small sample keeps the bot hard to predict. */
function standingOf({ cards, board }) {
  const rate = board.length ? (two) => strengthOf([...two, ...board]) : promiseOf;
  const unseen = wholeDeck().filter((card) => !cards.includes(card) && !board.includes(card));
  const [own, tries] = [rate(cards), RIVAL_HANDS_TRIED * (board.length ? 1 : 3)];
  let beaten = 0;
  for (let tried = 0; tried < tries; tried++) {
    const first = random.int(unseen.length);
    const second = (first + 1 + random.int(unseen.length - 1)) % unseen.length;
    beaten += (1 + Math.sign(own - rate([unseen[first], unseen[second]]))) / 2;
  }
  return beaten / tries;
}

/** The chance of winning from behind, which is best with one card missing from a flush or a straight. */
function hopeOf({ cards, board }) {
  if (!board.length) return 0.25;
  const all = [...cards, ...board];
  const flush = cards.some((own) => all.filter((card) => card[1] === own[1]).length === 4);
  const fills = (some, rank) => straightIn([...new Set([...some.map(rankOf), rank])].sort((a, b) => b - a)) >= 0;
  const ranks = [...RANKS].filter((_, rank) => fills(all, rank) && !fills(board, rank));
  return Math.min(15, 3 + (flush ? 7 : 0) + 3 * ranks.length) * 0.02 * (5 - board.length);
}

/** The share of the best hands that a seat is taken to hold: few if it has bet much, unless it is always raising. */
function rangeOf({ hand, seats, log }, who) {
  const moves = log.filter(({ seat }) => seat === who);
  const raises = moves.filter(({ action }) => action === "raise");
  const habit = (raises.length + 1) / (moves.length + 3);
  const pressure = Math.log(Math.max(1, seats[who].staked / BIG_BLIND));
  return raises.some((move) => move.hand === hand) ? habit ** (0.55 * pressure) : 0.85 ** pressure;
}

function bot_action({ observation: view, legal_actions: legal, inputs }) {
  const { seat, board, seats, level, to_call } = view;
  const [standing, hope] = [standingOf(view), hopeOf(view)];
  const rivals = following(seats, seat).filter((who) => who !== seat && isIn(seats[who]));
  const ahead = rivals.reduce((chance, who) => chance * Math.max(0, 1 - (1 - standing) / rangeOf(view, who)), 1);
  const equity = ahead * (board.length ? 0.95 : 0.8) + ((1 - ahead) * hope) / Math.sqrt(rivals.length);
  // Chips beyond what this seat can match are not there to be won.
  const pot = seats.reduce((sum, { staked }) => sum + Math.min(staked, seats[seat].staked + to_call), to_call);
  const bluffs = level <= BIG_BLIND && rivals.length < 3 && random.int(100) < 10 + 40 * hope;
  // Now and then it only calls with a good hand, so that a call is no sign of weakness.
  if (legal.includes("raise") && (bluffs || (ahead > (level > BIG_BLIND ? 0.75 : 0.55) && random.int(6)))) {
    const { minimum, maximum } = inputs.raise;
    const size = level + SMALL_BLIND * Math.round((pot * random.choice([0.6, 0.8, 1])) / SMALL_BLIND);
    return { action: "raise", input: Math.min(maximum, Math.max(minimum, size)) };
  }
  if (!to_call) return "check";
  return equity > to_call / pot ? "call" : "fold";
}

const SUIT_SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANK_NAMES = { T: "10", J: "Jack", Q: "Queen", K: "King", A: "Ace" };
const KINDS = "High card,Pair,Two pair,Three of a kind,Straight,Flush,Full house,Four of a kind,Straight flush";
const MOVE_NAMES = { fold: "folded", check: "checked", call: "called", raise: "raised" };

const chipsText = (chips) => String(chips).replace(/\B(?=(\d{3})+$)/g, ",");
const signed = (chips) => (chips < 0 ? "−" : "+") + chipsText(Math.abs(chips));
const kindOf = (cards) => KINDS.split(",")[Math.floor(strengthOf(cards) / KIND_UNIT)];

function cardOf([rank, suit]) {
  return `<span class="ui-card ${"DH".includes(suit) ? "ui-red" : ""}" role="img"
    aria-label="${RANK_NAMES[rank] ?? rank} of ${SUIT_NAMES[suit]}">${rank === "T" ? 10 : rank}<br>${SUIT_SIGNS[suit]}</span>`;
}

const cardsOf = (cards) => `<span class="cards">${cards.map(cardOf).join("")}</span>`;

function placeAt({ seat, dealer, turn, cards, board, seats, results }, who) {
  const { stack, bet, status, last } = seats[who];
  const ending = turn === null ? results.at(-1) : null;
  const faces = who === seat ? cards : (ending?.shown[who] ?? []);
  const backs = status === "in" ? '<span class="ui-card ui-back"></span>'.repeat(2) : "";
  const allIn = status === "in" && !stack && !ending;
  const note = status !== "in" ? status : allIn ? "all in" : (MOVE_NAMES[last] ?? "");
  const kind = who === seat && board.length && status === "in" ? kindOf([...faces, ...board]) : "";
  const chips = ending ? signed(stack - STACK) : bet ? `<i class="chip"></i>${chipsText(bet)}` : "";
  return `<div class="place ${who === seat ? "own" : ""} ${who === turn ? "moving" : ""} ${status}">
    ${faces.length ? cardsOf(faces) : `<span class="cards">${backs}</span>`}
    <div><b>${who === seat ? "You" : `Seat ${who}`}</b>
      ${who === dealer ? '<span class="dealer" role="img" aria-label="Dealer">D</span>' : ""}
      <div class="stack">${status === "out" ? "" : chipsText(stack)}</div>
      <div class="note">${[kind, note].filter(Boolean).join(", ")}</div>
      <div class="bet">${chips}</div></div></div>`;
}

/** Side pots are told apart once the bets that make them are in the middle. */
function potLine({ seats, dealer }) {
  const gathered = seats.map((one) => ({ ...one, staked: one.staked - one.bet }));
  const parts = potsOf({ seats: gathered, dealer }).map(
    ({ chips }, at) => `${at ? "side" : "Main"} ${chipsText(chips)}`,
  );
  return `<div><span class="ui-badge pot">Pot ${chipsText(potOf(seats))}</span>
    ${parts.length > 1 ? `<div class="note">${parts.join(" · ")}</div>` : ""}</div>`;
}

function controlsOf(view) {
  const { seat, seats, level, min_raise, to_call } = view;
  if (!canBet(seats[seat])) return "";
  const most = seats[seat].bet + seats[seat].stack;
  const size = most <= min_raise ? "all in" : `${level ? "to " : ""}${chipsText(min_raise)}+`;
  return `<div class="controls"><button data-action="fold">Fold</button>
    ${to_call ? `<button data-action="call">Call <small>${chipsText(to_call)}</small></button>` : '<button data-action="check">Check</button>'}
    <button class="ui-primary" data-action="raise">${level ? "Raise" : "Bet"} <small>${size}</small></button></div>`;
}

function render(view) {
  const { seat, hand, turn, board, seats, log, results } = view;
  const nameOf = (who) => (who === seat ? "You" : `Seat ${who}`);
  const resultOf = ({ board, shown, net }, at) => {
    const lines = net.map((chips, who) =>
      chips > 0 || shown[who].length || (chips && who === seat)
        ? `<span class="share">${nameOf(who)} ${cardsOf(shown[who])}
            <b class="${chips < 0 ? "lost" : "won"}">${signed(chips)}</b></span>`
        : "",
    );
    return `<div class="result"><span class="share"><span class="ui-label">Hand ${at + 1}</span>${cardsOf(board)}</span>
      ${lines.join("")}</div>`;
  };
  const moveOf = (move) => {
    const amount = { call: ` ${chipsText(move.bet)}`, raise: ` to ${chipsText(move.bet)}` }[move.action] ?? "";
    return `<li><span>Hand ${move.hand}, ${move.street}</span> ${nameOf(move.seat)} ${MOVE_NAMES[move.action]}${amount}</li>`;
  };
  const past = results.map(resultOf).reverse();
  const rivals = following(seats, seat).slice(0, -1);
  const spaces = '<span class="space"></span>'.repeat(Math.max(0, 5 - board.length));
  return {
    html: `<div class="ui-felt ui-stack">
        <div class="ui-label">Hand ${hand} of ${handsFor(seats.length)} · ${turn === null ? "final stacks" : streetOf(board)}</div>
        <div class="rivals">${rivals.map((who) => placeAt(view, who)).join("")}</div>
        <div class="middle"><span class="cards">${board.map(cardOf).join("")}${spaces}</span>
          ${turn === null ? "" : potLine(view)}</div>
        <div class="near">${placeAt(view, seat)}${turn === null ? "" : controlsOf(view)}</div>
      </div>
      ${past[0] ?? ""}
      ${log.length ? `<details><summary>Earlier play</summary>${past.slice(1).join("")}<ul>${log.map(moveOf).reverse().join("")}</ul></details>` : ""}`,
    css: `
      .ui-felt { gap: clamp(8px, 2vw, 16px); padding: clamp(10px, 2.5vw, 20px); font-variant-numeric: tabular-nums }
      .ui-card { --size: 26px; font-family: Georgia, serif; font-variant-numeric: lining-nums;
        font-size: calc(var(--size) * 0.52); line-height: 1 }
      .ui-back { border-width: 2px }
      .cards { display: inline-flex; gap: 3px }
      .cards:empty { display: none }
      .rivals { display: flex; flex-wrap: wrap; justify-content: center; gap: 6px; width: 100% }
      .place { position: relative; display: flex; align-items: center; justify-content: center; gap: 6px; width: 134px;
        padding: 5px; border: 2px solid transparent; border-radius: 14px;
        background: var(--sunken); font-size: 13px; line-height: 1.25; text-align: left }
      .rivals .place { min-height: 76px }
      .rivals .cards { flex: none; gap: 0; width: 48px }
      .rivals .ui-card + .ui-card { margin-left: -4px }
      .moving { border-color: var(--accent) }
      .folded, .out { background: none; border-color: var(--line); border-style: dashed }
      .folded .ui-card { filter: brightness(0.75) }
      .stack { font-size: 15px }
      .note { color: var(--muted); font-size: 12px }
      .bet { color: var(--accent); font-weight: 700; white-space: nowrap }
      .chip { display: inline-block; width: 12px; height: 12px; margin-right: 3px; border: 2px dashed #fff;
        border-radius: 50%; background: #d0382c; vertical-align: -1px }
      .dealer { position: absolute; top: -6px; right: -4px; width: 20px; border-radius: 50%; background: #fffefb;
        color: #1d1f21; font-size: 12px; font-weight: 700; line-height: 20px; text-align: center }
      .middle { display: grid; justify-items: center; gap: 8px }
      .middle .cards { gap: 6px }
      .middle .ui-card, .space { --size: clamp(42px, 9vw, 68px) }
      .space { width: var(--size); height: calc(var(--size) * 1.4); border: 1px dashed var(--line); border-radius: 7px }
      .pot { font-size: 16px }
      .near { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 8px 16px; width: 100% }
      .own { gap: 12px; width: auto; min-width: 220px; padding: 6px 10px; font-size: 15px }
      .own .ui-card { --size: clamp(42px, 8vw, 58px) }
      .controls { display: grid; grid-template-columns: repeat(3, 1fr); gap: 6px; width: min(100%, 340px) }
      .controls button { min-height: 50px; padding: 4px; line-height: 1.15 }
      .controls small { display: block }
      .ui-felt :focus-visible { outline-color: var(--ink) }
      .result { display: flex; flex-wrap: wrap; justify-content: center; gap: 5px 16px; margin-top: 10px; font-size: 14px }
      .share { display: inline-flex; align-items: center; gap: 5px }
      .result .ui-card { --size: 23px; box-shadow: none }
      .won { color: var(--good) }
      .lost { color: var(--bad) }
      summary { margin-top: 6px; padding: 3px; color: var(--muted); font-size: 14px; cursor: pointer }
      ul { width: fit-content; margin: 8px auto 0; padding: 0; list-style: none; font-size: 14px; text-align: left }
      li span { display: inline-block; width: 115px; color: var(--muted) }
      @media (max-width: 520px) {
        .rivals .place { flex-direction: column; gap: 3px; width: 92px; min-height: 0; padding: 4px 2px; text-align: center }
        .rivals .ui-back { width: 18px; height: 22px; border-width: 1.5px }
        .rivals .cards { width: auto }
      }`,
  };
}
