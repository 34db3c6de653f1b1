const meta = {
  name: "Masked court",
  players: [2, 5],
  rules: `Claim roles that you may not hold, and be the last seat with a face-down card.

Each seat has two face-down cards and two coins. The deck has three of each role. On your turn, "wage" takes 1 coin, and "exile N" pays 7 to make seat N lose a card, which you must do with 10 coins. The other moves claim a role: "levy" (treasurer) takes 3 coins, "rob N" (smuggler) takes up to 2 from seat N, "poison N" (herbalist) pays 3 to make seat N lose a card, and "consult" (envoy) draws two cards, after which you "return ROLE" twice.

Each other seat in turn may "challenge" a claim or "allow" it. A true claim is shown, shuffled back and replaced, and the challenger loses a card. A false claim costs the claimant a card and fails. A target may then "block ROLE": robbery with a smuggler or an envoy, and poison with a physician. The attacker may challenge the block. "lose ROLE" turns a card face up for good. The winner gets +1, and the others share -1.`,
  visibility: "revealed",
};

const ROLES = ["envoy", "herbalist", "physician", "smuggler", "treasurer"];
const CLAIMS = { levy: "treasurer", rob: "smuggler", poison: "herbalist", consult: "envoy" };
const BLOCKS = { rob: ["smuggler", "envoy"], poison: ["physician"] };
const COSTS = { poison: 3, exile: 7 };

const living = (state) => [...state.hands.keys()].filter((seat) => state.hands[seat].length > 0);
const othersAfter = (state, seat) => [...living(state).filter((s) => s > seat), ...living(state).filter((s) => s < seat)];
const remove = (cards, card) => cards.splice(cards.indexOf(card), 1);

function draw(state, seat, count) {
  state.hands[seat] = reveal([...state.hands[seat], ...state.deck.splice(0, count)].sort(), seat);
}

function putBack(state, seat, role) {
  remove(state.hands[seat], role);
  state.deck = random.shuffle([...state.deck, role]);
}

function init(_seed, { players }) {
  const each = (make) => Array.from({ length: players }, make);
  const deck = random.shuffle([...ROLES, ...ROLES, ...ROLES]);
  const state = { deck, hands: each(() => []), lost: each(() => []), coins: each(() => 2), log: [] };
  for (let seat = 0; seat < players; seat++) draw(state, seat, 2);
  return { ...state, phase: "act", actor: 0, turn: 0, move: null, claim: null, waiting: [], next: null };
}

function legal_actions(state, player) {
  if (player !== state.turn || state.phase === "over") return [];
  const held = [...new Set(state.hands[player])];
  if (state.phase === "challenge") return ["allow", "challenge"];
  if (state.phase === "block") return ["allow", ...BLOCKS[state.move.verb].map((role) => `block ${role}`)];
  if (state.phase === "lose") return held.map((role) => `lose ${role}`);
  if (state.phase === "return") return held.map((role) => `return ${role}`);
  const aimed = (verb) =>
    state.coins[player] >= (COSTS[verb] ?? 0) ? othersAfter(state, player).map((seat) => `${verb} ${seat}`) : [];
  if (state.coins[player] >= 10) return aimed("exile");
  return ["wage", "levy", "consult", ...aimed("rob"), ...aimed("poison"), ...aimed("exile")];
}

function observe(state, player) {
  return {
    seat: player,
    hand: state.hands[player],
    seats: state.hands.map((hand, seat) => ({ cards: hand.length, coins: state.coins[seat], lost: state.lost[seat] })),
    deck: state.deck.length,
    phase: state.phase,
    move: state.move,
    claim: state.claim,
    log: state.log.slice(-6),
    options: legal_actions(state, player),
  };
}

function ask(state, phase, seat) {
  state.phase = phase;
  state.turn = seat;
}

function endTurn(state) {
  state.actor = othersAfter(state, state.actor)[0];
  state.move = null;
  state.claim = null;
  ask(state, "act", state.actor);
}

function loseCard(state, seat, next) {
  state.next = next;
  ask(state, "lose", seat);
}

function openClaim(state, seat, role, doubters) {
  state.claim = { seat, role };
  state.waiting = doubters;
  ask(state, "challenge", state.waiting.shift());
}

// Goes on with the move from a stage: "block" offers the target a block, "resolve" applies it and "end" drops it.
function proceed(state, stage) {
  const { actor, coins } = state;
  const { verb, target } = state.move;
  if (stage === "end" || (target !== null && state.hands[target].length === 0)) return endTurn(state);
  if (stage === "block" && BLOCKS[verb]) return ask(state, "block", target);
  if (verb === "poison" || verb === "exile") return loseCard(state, target, "end");
  if (verb === "consult") {
    draw(state, actor, 2);
    return ask(state, "return", actor);
  }
  const gain = verb === "rob" ? Math.min(2, coins[target]) : verb === "levy" ? 3 : 1;
  if (verb === "rob") coins[target] -= gain;
  coins[actor] += gain;
  endTurn(state);
}

function answerClaim(state, mover, challenged) {
  const { seat, role } = state.claim;
  const [ifTrue, ifFalse] = seat === state.actor ? ["block", "end"] : ["end", "resolve"];
  if (!challenged) {
    if (state.waiting.length > 0) return ask(state, "challenge", state.waiting.shift());
    return proceed(state, ifTrue);
  }
  if (!reveal(state.hands[seat].includes(role))) return loseCard(state, seat, ifFalse);
  putBack(state, seat, role);
  draw(state, seat, 1);
  state.log.push(`Seat ${seat} shows the ${role} and draws a new card`);
  loseCard(state, mover, ifTrue);
}

function step(state, action) {
  const mover = state.turn;
  const [verb, word] = action.split(" ");
  // A card goes back to the deck face down. Every other move is made in the open.
  reveal(verb === "return" ? verb : action);
  state.log.push(`Seat ${mover}: ${verb === "return" ? "return a card" : action}`);
  if (state.phase === "act") {
    state.move = { seat: mover, verb, target: word === undefined ? null : Number(word) };
    state.coins[mover] -= COSTS[verb] ?? 0;
    if (CLAIMS[verb]) openClaim(state, mover, CLAIMS[verb], othersAfter(state, mover));
    else proceed(state, "resolve");
  } else if (state.phase === "challenge") {
    answerClaim(state, mover, verb === "challenge");
  } else if (state.phase === "block") {
    if (verb === "block") openClaim(state, mover, word, [state.actor]);
    else proceed(state, "resolve");
  } else if (state.phase === "return") {
    putBack(state, mover, word);
    if (state.hands[mover].length + state.lost[mover].length === 2) endTurn(state);
  } else {
    remove(state.hands[mover], word);
    state.lost[mover].push(word);
    if (living(state).length === 1) state.phase = "over";
    else proceed(state, state.next);
  }
  const terminal = state.phase === "over";
  const share = -1 / (state.hands.length - 1);
  const rewards = state.hands.map((hand) => (terminal ? (hand.length > 0 ? 1 : share) : 0));
  return { state, rewards, terminal };
}

function render({ seat, hand, seats, deck, phase, move, claim, log, options }) {
  const name = (other) => (other === seat ? "You" : `Seat ${other}`);
  const rows = seats.map(
    ({ cards, coins, lost }, other) =>
      `<tr><th>${name(other)}</th><td>${coins} coins</td><td>${cards} face down</td><td>${lost.join(", ")}</td></tr>`,
  );
  const aim = move && move.target !== null ? ` against ${name(move.target)}` : "";
  return {
    html: `<div class="ui-felt ui-stack">
      <table>${rows.join("")}</table>
      <span class="ui-label">Deck: ${deck} · Phase: ${phase}</span>
      ${move ? `<div>${name(move.seat)}: ${move.verb}${aim}</div>` : ""}
      ${claim ? `<div>${name(claim.seat)} claimed the ${claim.role}</div>` : ""}
      <div class="ui-row">${hand.map((role) => `<span class="ui-badge">${role}</span>`).join("")}</div>
      <div class="ui-row">${options.map((id) => `<button data-action="${id}">${id}</button>`).join("")}</div>
      <div class="log">${log.join("<br>")}</div>
    </div>`,
    css: "td, th { padding: 2px 8px } .log { color: var(--muted); font-size: 13px }",
  };
}
