const meta = {
  name: "Haggle",
  players: 2,
  rules: `Agree how to share a stall's goods, without knowing what they are worth to the other side.

There are lanterns, teapots and kites, one to four of each. Each seat has its own secret value for every kind, and the whole stall is worth 24 to each. Each also has a secret fallback of 2 to 8, which it scores if there is no deal.

- Seat 0 makes the first offer: how many of each kind it keeps, with a message if it likes. The other seat would get the rest.
- The other seat accepts, walks away, or makes an offer of its own, and so on in turn.
- The eighth offer is the last, and can only be accepted or walked away from.

In a deal, each seat scores what its goods are worth to it. Both can do well, so aim for a high score of your own. Messages bind nobody and need not be true.`,
  agent_notes: `The ids are propose, accept and walk. The input of propose is { lanterns, teapots, kites, message }: how many of each YOU keep, and a message that may be empty.

In the observation, stock is how many there are of each kind, values is what one of each is worth to you, and fallback is your score with no deal. offers is oldest first, each with the seat that made it and what that seat keeps. accept takes the latest, and you get stock less its keeps. messages is a list of { offer, seat, text }, where offer is an index in offers and text is that player's own words. turn is the seat to move, and offers_left counts both seats' offers. At the end, outcome is deal or no_deal, and opponent has the other seat's values and fallback. Both are null until then.`,
  utility: "general",
  visibility: "revealed",
  actions: ["propose", "accept", "walk"],
  max_steps: 9,
};

const KINDS = ["lanterns", "teapots", "kites"];
// Every count from 1 to 4 divides it, so any stock can be given values.
const WHOLE_WORTH = 24;
const MOST_OFFERS = 8;
const LONGEST_MESSAGE = 240;

const byKind = (value) => Object.fromEntries(KINDS.map((kind) => [kind, value(kind)]));
const worthOf = (goods, values) => KINDS.reduce((sum, kind) => sum + goods[kind] * values[kind], 0);
const shareOf = (stock, offer, seat) =>
  offer.seat === seat ? offer.keeps : byKind((kind) => stock[kind] - offer.keeps[kind]);
const scoreOf = ({ stock, offers, outcome }, { values, fallback }, seat) =>
  outcome === "deal" ? worthOf(shareOf(stock, offers.at(-1), seat), values) : fallback;

function waysToValue(stock) {
  const ways = [];
  for (let lanterns = 0; lanterns * stock.lanterns <= WHOLE_WORTH; lanterns++) {
    const left = WHOLE_WORTH - lanterns * stock.lanterns;
    for (let teapots = 0; teapots * stock.teapots <= left; teapots++) {
      const kites = (left - teapots * stock.teapots) / stock.kites;
      if (Number.isInteger(kites)) ways.push({ lanterns, teapots, kites });
    }
  }
  return ways;
}

/** Drawn apart from the other seat's, so that one seat's values say nothing about the other's. */
const drawTastes = (stock) => ({ values: random.choice(waysToValue(stock)), fallback: 2 + random.int(7) });

function init() {
  const stock = reveal(byKind(() => 1 + random.int(4)));
  const tastes = [0, 1].map((seat) => reveal(drawTastes(stock), seat));
  return { stock, tastes, offers: [], messages: [], outcome: null };
}

const turnOf = ({ offers, outcome }) => (outcome ? null : offers.length % 2);

function legal_actions(state, player) {
  if (player !== turnOf(state)) return [];
  const made = state.offers.length;
  return [...(made < MOST_OFFERS ? ["propose"] : []), ...(made ? ["accept", "walk"] : [])];
}

function action_inputs({ stock, values }) {
  const count = (kind) => ({
    type: "integer",
    title: `${kind[0].toUpperCase()}${kind.slice(1)} you keep`,
    description: `Each is worth ${values[kind]} to you.`,
    minimum: 0,
    maximum: stock[kind],
  });
  const message = {
    type: "string",
    title: "Message",
    maxLength: LONGEST_MESSAGE,
    examples: ["Would this suit you?", "This seems fair to me."],
  };
  return { propose: { type: "object", title: "Your offer", properties: { ...byKind(count), message } } };
}

function step(state, action, input) {
  reveal([action, input]);
  const seat = turnOf(state);
  if (action === "propose") {
    if (input.message) state.messages.push({ offer: state.offers.length, seat, text: input.message });
    state.offers.push({ seat, keeps: byKind((kind) => input[kind]) });
    return { state, rewards: [0, 0], terminal: false };
  }
  state.outcome = action === "accept" ? "deal" : "no_deal";
  return { state, rewards: state.tastes.map((tastes, who) => scoreOf(state, tastes, who)), terminal: true };
}

function observe(state, seat) {
  const { stock, tastes, offers, messages, outcome } = state;
  const clock = { turn: turnOf(state), offers_left: MOST_OFFERS - offers.length };
  return { seat, stock, ...tastes[seat], offers, messages, ...clock, outcome, opponent: outcome && tastes[1 - seat] };
}

/** Draws the other seat's values as the deal does, with no regard to what it has offered. */
function sample_state(history, player) {
  const { stock, values, fallback, offers, messages, outcome, opponent } = history.at(-1).observation;
  const tastes = [0, 1].map((seat) => (seat === player ? { values, fallback } : (opponent ?? drawTastes(stock))));
  return { stock, tastes, offers, messages, outcome };
}

/** Every share that a seat could keep. */
const sharesOf = (stock) =>
  KINDS.reduce(
    (shares, kind) =>
      shares.flatMap((share) => Array.from({ length: stock[kind] + 1 }, (_, n) => ({ ...share, [kind]: n }))),
    [{}],
  );

/** The other seat's likely values: a way to value the stall counts for more, the better it makes that seat's offers. */
function guessValues({ seat, stock, offers }) {
  const theirs = offers.filter((offer) => offer.seat !== seat);
  const ways = waysToValue(stock);
  const weights = ways.map((way) => Math.exp(theirs.reduce((sum, { keeps }) => sum + worthOf(keeps, way), 0) / 4));
  const total = weights.reduce((sum, weight) => sum + weight);
  return byKind((kind) => ways.reduce((sum, way, at) => sum + way[kind] * weights[at], 0) / total);
}

/** Asks for a little less each turn, and gives up first what the other seat seems to want most. */
function bot_action({ observation: view }) {
  const { seat, stock, values, fallback, offers, offers_left } = view;
  const offered = offers.length ? worthOf(shareOf(stock, offers.at(-1), seat), values) : 0;
  if (!offers_left) return offered > fallback ? "accept" : "walk";
  const aim = 11 + offers_left + random.int(2);
  if (offered >= aim - 3) return "accept";
  const guessed = guessValues(view);
  const appeal = (share) => worthOf(share, values) / 2 - worthOf(share, guessed);
  const keeps = sharesOf(stock)
    .filter((share) => worthOf(share, values) >= aim)
    .reduce((best, share) => (appeal(share) > appeal(best) ? share : best));
  const [dearest] = KINDS.filter((kind) => keeps[kind]).sort((one, other) => values[other] - values[one]);
  const message = offers_left > 2 ? `I care about the ${dearest}. Would this suit you?` : "This is my last offer.";
  return { action: "propose", input: { ...keeps, message } };
}

const PICTURES = {
  lanterns: `<path d="M12 0v4M12 20v4" stroke="#b9822a" stroke-width="1.5"/><ellipse cx="12" cy="12" rx="9" ry="7.5" fill="#dd4a38"/>
    <ellipse cx="12" cy="12" rx="4" ry="7.5" fill="#f4835a"/><path d="M8 3h8v2.5H8zM8 18.5h8V21H8z" fill="#d9a13b"/>`,
  teapots: `<path d="M18 10c6-1 5 7-1 7" fill="none" stroke="#2f9a92" stroke-width="2"/>
    <path d="M0 8h3l3 4q1-5 6-5 7 0 7 7 0 5-3 7H8q-2-1-3-4z" fill="#2f9a92"/><circle cx="12" cy="5" r="2" fill="#d9a13b"/>
    <path d="M6 14h13" stroke="#d8f3ee" stroke-width="1.5"/>`,
  kites: `<path d="M21 1l1 11-14 4 2-14z" fill="#8763d6"/><path d="M21 1l-5 6-6-5zM8 16l8-9 6 5z" fill="#f0b93f"/>
    <path d="M8 16c-6 0 0 6-7 7" fill="none" stroke="#8763d6" stroke-width="1.5"/>`,
};

function pictures(kind, count) {
  const one = `<svg viewBox="0 0 24 24" aria-hidden="true">${PICTURES[kind]}</svg>`;
  return count > 0 ? `<span class="goods" role="img" aria-label="${kind}: ${count}">${one.repeat(count)}</span>` : "";
}

function offerCard(view, offer, at) {
  const { seat, stock, values, messages } = view;
  const side = (who) => {
    const share = shareOf(stock, offer, who);
    const heading = who === seat ? `You get · worth <b>${worthOf(share, values)}</b>` : "They get";
    const goods = KINDS.map((kind) => pictures(kind, share[kind])).join("");
    return `<div><small>${heading}</small><div class="share">${goods || "nothing"}</div></div>`;
  };
  // A player's words are always in a bubble under the speaker's name, and the game's never are.
  const words = ({ seat: who, text }) =>
    `<div class="message"><small>${who === seat ? "You" : "Opponent"} said</small><bdi>${escape_html(text)}</bdi></div>`;
  const spoken = messages.filter((message) => message.offer === at).map(words);
  return `<div class="offer" style="--voice: var(--seat-${offer.seat})">
    <div class="ui-label">Offer ${at + 1}, from ${offer.seat === seat ? "you" : "your opponent"}</div>
    <div class="sides">${side(seat)}${side(1 - seat)}</div>${spoken.join("")}</div>`;
}

function footOf(view) {
  const { seat, stock, values, fallback, offers, turn, offers_left, outcome, opponent } = view;
  if (outcome) {
    return `<p class="verdict"><b>${outcome === "deal" ? "Deal!" : "No deal."}</b> You score ${scoreOf(view, view, seat)},
      and your opponent ${scoreOf(view, opponent, 1 - seat)}.<br>
      <small>Your fallback was ${fallback}, and theirs ${opponent.fallback}.</small></p>`;
  }
  const offered = turn === seat && offers.length ? `for ${worthOf(shareOf(stock, offers.at(-1), seat), values)}` : "";
  const pips = Array.from({ length: MOST_OFFERS }, (_, at) => `<i class="${at < offers_left ? "left" : ""}"></i>`);
  return `<div class="controls">
      <button class="ui-primary" data-action="propose">Propose <small>a split</small></button>
      <button data-action="accept">Accept <small>${offered}</small></button>
      <button data-action="walk">Walk away <small>for ${fallback}</small></button></div>
    <div class="clock">${pips.join("")} ${offers_left} ${offers_left === 1 ? "offer" : "offers"} left</div>`;
}

function render(view) {
  const { stock, values, offers, opponent } = view;
  const shelf = (kind) => `<div>${pictures(kind, stock[kind])}
    <b>${stock[kind]} ${stock[kind] === 1 ? kind.slice(0, -1) : kind}</b><small>You: <b>${values[kind]}</b> each</small>
    ${opponent ? `<small>They: <b>${opponent.values[kind]}</b> each</small>` : ""}</div>`;
  const [latest, ...earlier] = offers.map((offer, at) => offerCard(view, offer, at)).reverse();
  return {
    html: `<div class="ui-stack">
      <div class="stall"><div class="awning"></div><div class="ui-label">What the goods are worth</div>
        <div class="shelves">${KINDS.map(shelf).join("")}</div></div>
      ${latest ?? '<p class="offer empty">No offer has been made yet.</p>'}
      ${footOf(view)}
      ${earlier.length ? `<details><summary>Earlier offers</summary>${earlier.join("")}</details>` : ""}
    </div>`,
    css: `
      .ui-stack { gap: 12px; max-width: 620px; margin-inline: auto }
      small { color: var(--muted); font-size: 13px }
      small b { color: var(--ink); font-size: 16px }
      .stall { width: 100%; border-bottom: 7px solid #a5733f; border-radius: 14px 14px 5px 5px; overflow: hidden;
        background: var(--sunken) }
      .awning { height: 30px; margin-bottom: 6px; background: repeating-linear-gradient(90deg, #c8463a 0 28px, #fbeedb 28px 56px);
        mask: radial-gradient(14px 12px at 50% 18px, #000 96%, #0000) 0 0 / 28px 100%, linear-gradient(#000 18px, #0000 0) }
      .shelves { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); padding: 8px 4px }
      .shelves > div { display: grid; grid-template-rows: 1fr; justify-items: center; line-height: 1.3 }
      .goods { display: inline-flex; flex-wrap: wrap; align-content: center; justify-content: center; gap: 2px }
      .shelves .goods { margin-bottom: 4px }
      .shelves svg { width: clamp(36px, 6vw, 44px) }
      .offer { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px; width: 100%; padding: 8px 12px 12px;
        border: 1px solid var(--line); border-top: 4px solid var(--voice); border-radius: 12px }
      .empty { padding: 28px 12px; border: 1px dashed var(--line); color: var(--muted) }
      .sides { display: grid; grid-template-columns: 1fr 1fr }
      .sides > div + div { border-left: 1px solid var(--line) }
      .sides small { line-height: 24px }
      .share { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 2px 8px; min-height: 30px }
      .share svg { width: clamp(24px, 4.5vw, 32px) }
      .message { text-align: left }
      bdi { display: block; width: fit-content; max-width: 100%; padding: 5px 12px; border: 1.5px solid var(--voice);
        border-radius: 3px 14px 14px; overflow: hidden; overflow-wrap: anywhere; font: italic 15px / 1.35 Georgia, serif }
      .controls { display: grid; grid-template-columns: repeat(3, 1fr); gap: 6px; width: min(100%, 440px) }
      .controls button { min-height: 52px; padding: 4px; line-height: 1.15 }
      .controls small { display: block; color: inherit }
      .clock { color: var(--muted); font-size: 14px }
      .clock i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; border: 1px solid var(--muted);
        border-radius: 50% }
      .clock .left { border-color: var(--accent); background: var(--accent) }
      .verdict { font-size: 17px }
      details { width: 100% }
      details .offer { margin-top: 8px }
      summary { padding: 3px; color: var(--muted); font-size: 14px; cursor: pointer }
      @media (max-width: 520px) {
        .shelves .goods { max-width: 80px }
        .shelves small { font-size: 12px }
        .controls { font-size: 14px }
      }`,
  };
}
