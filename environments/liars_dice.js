const meta = {
  name: "Liar's dice",
  players: 2,
  rules: `One hidden die each: bid higher on what the two show, or call the bluff.

Each seat rolls a die that only it sees, and seat 0 bids first.

- A bid claims that at least so many of the two dice show a face, such as two fives. Sixes are wild: a 6 counts as any face.
- Each bid must outrank the last: more dice, or as many of a higher face.
- Once there is a bid, you may call it a lie instead, which ends the game. The bidder wins if the claim is true, and otherwise the challenger does.

The winner gets +1 and the loser -1.`,
  agent_notes: `A bid's action is "count-face", so "2-5" claims two fives. Bids rank "1-1", "1-2" and so on to "1-6", then "2-1" to "2-6". The action "liar" challenges.

In the observation, die is your roll and bids lists the bids in order, starting with seat 0's. shown is null until a challenge, and then the other seat's roll.`,
  utility: "zero_sum",
  visibility: "revealed",
  actions: ["1-1", "1-2", "1-3", "1-4", "1-5", "1-6", "2-1", "2-2", "2-3", "2-4", "2-5", "2-6", "liar"],
};

const BIDS = meta.actions.slice(0, -1);
const WILD = 6;

const readBid = (bid) => bid.split("-").map(Number);
const countsAs = (die, face) => die === face || die === WILD;

function isTrue(bid, dice) {
  const [count, face] = readBid(bid);
  return dice.filter((die) => countsAs(die, face)).length >= count;
}

function init() {
  const dice = [1 + random.int(6), 1 + random.int(6)];
  for (const [seat, die] of dice.entries()) reveal(die, seat);
  return { dice, bids: [], challenged: false };
}

function legal_actions({ bids, challenged }, player) {
  if (challenged || bids.length % 2 !== player) return [];
  return bids.length ? meta.actions.slice(BIDS.indexOf(bids.at(-1)) + 1) : BIDS;
}

function observe({ dice, bids, challenged }, player) {
  return { seat: player, die: dice[player], shown: challenged ? dice[1 - player] : null, bids };
}

function step(state, action) {
  const { dice, bids } = state;
  reveal(action);
  if (action !== "liar") return { state: { ...state, bids: [...bids, action] }, rewards: [0, 0], terminal: false };
  const challenger = bids.length % 2;
  const winner = isTrue(bids.at(-1), dice) ? 1 - challenger : challenger;
  return { state: { ...state, challenged: true }, rewards: winner === 0 ? [1, -1] : [-1, 1], terminal: true };
}

function render({ seat, die, shown, bids }) {
  // The places of each face's pips on a 3 by 3 grid.
  const pips = ["4", "26", "246", "0268", "02468", "023568"];
  const names = ["one", "two", "three", "four", "five", "six"];
  const picture = (face) => {
    const dots = [...pips[face - 1]].map(
      (place) => `<circle cx="${26 + 24 * (place % 3)}" cy="${26 + 24 * Math.floor(place / 3)}" r="9"/>`,
    );
    return `<svg class="ui-die ${face === WILD ? "ui-red" : ""}" viewBox="0 0 100 100" role="img"
      aria-label="${names[face - 1]}">${dots.join("")}</svg>`;
  };
  const cup = `<svg class="cup" viewBox="0 0 100 100" role="img" aria-label="A die under a cup">
    <path fill="#9a5a2e" d="M27 4H73Q79 4 80 10L92 88H8L20 10Q21 4 27 4Z"/>
    <path fill="#b8753f" d="M29 10H38L31 82H18Z"/><path fill="#e3b95c" d="M17.5 26H82.5L83.5 33H16.5Z"/>
    <rect fill="#6b3a1b" x="3" y="85" width="94" height="13" rx="6"/></svg>`;
  const inWords = (bid) => {
    const [count, face] = readBid(bid);
    return count === 1 ? `one ${names[face - 1]}` : `two ${names[face - 1]}${face === WILD ? "es" : "s"}`;
  };
  const isYours = (bid) => bids.indexOf(bid) % 2 === seat;
  const latest = bids.at(-1);
  const claim = latest ? `${isYours(latest) ? "You" : "Opponent"} bid <b>${inWords(latest)}</b>` : "No bid yet";
  const verdict = () => (isTrue(latest, [die, shown]) ? "Challenged, and it was true" : "Challenged, and it was a lie");
  const side = (title, face) => `<div class="ui-stack side"><span class="ui-label">${title}</span>
    <div class="mat ${shown && countsAs(face, readBid(latest)[1]) ? "counted" : ""}">${face ? picture(face) : cup}</div></div>`;
  const ladder = BIDS.map((bid) => {
    const [count, face] = readBid(bid);
    const bidder = bids.includes(bid) ? (isYours(bid) ? "You" : "Opp.") : "";
    return `<button data-action="${bid}" class="bid ${bidder ? "made" : ""} ${bid === latest ? "latest" : ""}">
      <span>${count} ×</span>${picture(face)}${bidder ? `<small>${bidder}</small>` : ""}</button>`;
  });
  return {
    html: `<div class="ui-felt ui-stack">
      <div class="ui-row hands">${side("You", die)}${side("Opponent", shown)}</div>
      <p class="claim">${claim}<small>${shown ? verdict() : "Sixes count as any face"}</small></p>
      <div class="ui-grid ladder" style="--columns: 6; --width: 540px">${ladder.join("")}</div>
      <button data-action="liar" class="ui-primary liar ${shown ? "over" : ""}">Liar!</button>
    </div>`,
    css: `
      .ui-die { fill: currentColor }
      .hands { gap: 7vw; flex-wrap: nowrap }
      .side { gap: 8px }
      .mat { --size: clamp(58px, 11vw, 76px); display: grid; place-items: center; width: clamp(112px, 21vw, 146px);
        aspect-ratio: 1; border-radius: 50%; background: var(--sunken) }
      .mat .ui-die { rotate: -8deg }
      .counted { outline: 4px solid var(--accent) }
      .cup { width: 64% }
      .claim { font-size: 20px }
      .claim b { color: var(--accent) }
      .claim small { display: block; color: var(--muted); font-size: 14px }
      .ladder { gap: 14px clamp(3px, 1vw, 8px) }
      .bid { --size: clamp(28px, 6vw, 36px); position: relative; display: flex; flex-flow: row wrap; align-items: center;
        justify-content: center; gap: 2px 6px; padding: 6px 2px 12px; white-space: nowrap }
      .bid small { position: absolute; bottom: -9px; padding: 0 5px; border-radius: 9px; background: #ffffff;
        color: #1d1f21; font-size: 11px }
      .bid[aria-disabled="false"]:hover, .latest { box-shadow: 0 0 0 2px var(--accent) }
      .made { opacity: 1 }
      .latest small { background: var(--accent) }
      .liar { min-width: 160px; margin-top: 6px; font-size: 18px }
      .over { visibility: hidden }
      @media (min-width: 600px) { .bid { padding-block: 12px } }
      @media (max-width: 599px) { .bid { flex-direction: column } .bid small { left: 50%; translate: -50% } }`,
  };
}
