const meta = {
  name: "Rock paper scissors",
  players: 2,
  simultaneous: true,
  rules: `Both seats throw at once, and neither sees the other's choice first.

The actions are "rock", "paper" and "scissors". Rock beats scissors, scissors beat paper and paper beats rock. The winner gets +1 and the loser -1. The same throw is a draw.`,
  visibility: { "*": "everyone" },
  actions: ["rock", "paper", "scissors"],
};

const BEATS = { rock: "scissors", scissors: "paper", paper: "rock" };

const score = (mine, theirs) => Number(BEATS[mine] === theirs) - Number(BEATS[theirs] === mine);

function init() {
  return { throws: [null, null] };
}

function legal_actions(state, player) {
  return state.throws[player] === null ? meta.actions : [];
}

function observe(state, player) {
  return { yours: state.throws[player], theirs: state.throws[1 - player] };
}

function step(_state, throws) {
  const [first, second] = throws;
  return { state: { throws }, rewards: [score(first, second), score(second, first)], terminal: true };
}

function render({ yours, theirs }) {
  const pictures = {
    rock: `<path fill="#8b929c" d="M14 62 26 30 54 18 80 32 88 62 70 82 32 82Z"/>
      <path fill="#aab1ba" d="M26 30 54 18 80 32 58 48Z"/><path fill="#6f7681" d="M58 48 80 32 88 62 70 82Z"/>`,
    paper: `<path fill="#fdf6df" stroke="#a8975f" stroke-width="2" d="M24 12H62L78 28V88H24Z"/>
      <path fill="#dccb96" d="M62 12V28H78Z"/>
      <path stroke="#a8975f" stroke-width="3" stroke-linecap="round" d="M35 44H67M35 57H67M35 70H55"/>`,
    scissors: `<path stroke="#8b929c" stroke-width="8" stroke-linecap="round" d="M30 12 60 64M70 12 40 64"/>
      <g fill="none" stroke="#e0503f" stroke-width="7"><circle cx="32" cy="75" r="12"/><circle cx="68" cy="75" r="12"/></g>`,
  };
  const picture = (name) => `<svg viewBox="0 0 100 100" aria-hidden="true">${pictures[name]}</svg>`;
  const side = (title, name, other) => `<div class="ui-stack"><span class="ui-label">${title}</span>
    <div class="throw ${BEATS[name] === other ? "won" : ""}">${name ? picture(name) : "?"}</div></div>`;
  const [winner, loser] = score(yours, theirs) > 0 ? [yours, theirs] : [theirs, yours];
  const verdict = yours === theirs ? `Both threw ${yours}` : `${winner} beats ${loser}`;
  const choices = meta.actions.map(
    (name) =>
      `<button data-action="${name}" class="${name === yours ? "chosen" : ""}">${picture(name)}${name}</button>`,
  );
  return {
    html: `<div class="ui-stack game">
      <div class="ui-row duel">${side("You", yours, theirs)}${side("Opponent", theirs, yours)}</div>
      <p class="verdict">${yours ? verdict : "Both throws are shown together"}</p>
      <div class="ui-grid" style="--columns: 3; --gap: 12px; --width: 450px">${choices.join("")}</div>
    </div>`,
    css: `
      .game { gap: 24px; padding-block: 12px }
      .duel { gap: 9vw; flex-wrap: nowrap }
      .throw { display: grid; place-items: center; width: min(34vw, 180px); aspect-ratio: 1; border-radius: 50%;
        background: var(--sunken); color: var(--muted); font-size: 56px; font-weight: 700 }
      .throw svg { width: 68% }
      .won { outline: 5px solid var(--good) }
      .verdict { font-size: 18px; font-weight: 600 }
      .verdict::first-letter { text-transform: uppercase }
      button { display: grid; justify-items: center; gap: 4px; padding: 14px 4px; border-radius: 16px; text-transform: capitalize }
      button svg { width: 62% }
      button[aria-disabled="false"]:hover, button.chosen { box-shadow: 0 0 0 3px var(--accent); opacity: 1 }`,
  };
}
