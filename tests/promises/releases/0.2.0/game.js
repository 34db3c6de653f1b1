// Uses every part of the game contract. When the contract grows, use the new part here.
// Declared paths cannot go with `reveal`, and are held by the game of release 0.1.0.
const ROUNDS = 3;
const BIDS = [1, 2, 3];

const meta = {
  name: "Scripted fixture: sealed bids",
  rules: `Bid for three prizes, each bid once. One seat may sit a round out.

An action is "bid N". The only highest bid takes the prize, and a half more if it is the seat's lucky number.`,
  players: [2, 3],
  max_steps: 10,
  simultaneous: true,
  hidden_turns: true,
  utility: "general",
  visibility: "revealed",
  get actions() {
    return BIDS.map((bid) => `bid ${bid}`);
  },
};

const newSeat = () => ({ score: 0, bids: [...BIDS], lucky: 1 + random.int(3), hat: random.choice(["red", "blue"]) });

function init(_seed, { players }) {
  const [prize, ...prizes] = random.shuffle([1, 2, 3, 4, 5]);
  const seats = Array.from({ length: players }, newSeat);
  for (const [seat, { lucky, hat }] of seats.entries()) {
    const others = [...seats.keys()].filter((other) => other !== seat);
    reveal(lucky, seat);
    reveal(hat, others);
  }
  return { round: 0, prize: reveal(prize), prizes, taken: [], omen: reveal(random.int(2), 0), seats };
}

function legal_actions(state, player) {
  return player === 2 && state.round === 1 ? [] : state.seats[player].bids.map((bid) => `bid ${bid}`);
}

function observe(state, player) {
  return {
    seat: player,
    round: state.round,
    prize: state.prize,
    lucky: state.seats[player].lucky,
    omen: player === 0 ? state.omen : null,
    seats: state.seats.map(({ score, bids, hat }, seat) => ({ score, bids, hat: seat === player ? null : hat })),
  };
}

function step(before, actions) {
  const state = structuredClone(before);
  const bids = reveal(actions).map((action) => (action === null ? 0 : Number(action.slice(4))));
  const winners = bids.filter((bid) => bid === Math.max(...bids));
  const won = (bid) => winners.length === 1 && bid === winners[0];
  const rewards = bids.map((bid, seat) => (won(bid) ? state.prize + (bid === state.seats[seat].lucky ? 0.5 : 0) : 0));
  state.seats.forEach((seat, number) => {
    seat.bids = seat.bids.filter((bid) => bid !== bids[number]);
    seat.score += won(bids[number]) ? state.prize : 0;
  });
  console.log("bids", bids.join(" "));
  state.taken.push(state.prize);
  state.prize = reveal(state.prizes.splice(random.int(state.prizes.length), 1)[0]);
  state.round++;
  return { state, rewards, terminal: state.round === ROUNDS };
}

function render({ seat, round, prize, lucky, omen, seats }) {
  const row = ({ score, bids, hat }, number) =>
    `<span class="ui-badge">${number === seat ? "You" : `A ${hat} hat`}: ${score}, with ${bids.join(" ")}</span>`;
  const control = (bid) => `<button class="ui-card" data-pick="${bid}">${bid}</button>
    <div data-after="${bid}"><button class="ui-primary" data-action="bid ${bid}">Bid ${bid}</button></div>`;
  return {
    html: `<div class="ui-felt ui-stack">
      <span class="ui-label">Round ${round}, lucky number ${lucky}${omen === null ? "" : `, omen ${omen}`}</span>
      <svg viewBox="0 0 60 10" role="img" aria-label="Prize ${prize}"><rect width="${prize * 10}" height="10"/></svg>
      <div class="ui-row">${seats.map(row).join("")}</div>
      <div class="ui-row">${seats[seat].bids.map(control).join("")}</div>
    </div>`,
    css: "svg { width: 120px; fill: var(--accent) }",
  };
}

function sample_state(history, player) {
  const { round, prize, lucky, omen, seats } = history.at(-1).observation;
  const shown = [...new Set(history.map((view) => view.observation.prize))];
  return {
    round,
    prize,
    prizes: random.shuffle([1, 2, 3, 4, 5].filter((one) => !shown.includes(one))),
    taken: shown.slice(0, -1),
    omen: omen ?? random.int(2),
    seats: seats.map((seen, seat) => {
      const drawn = newSeat();
      return { ...seen, lucky: seat === player ? lucky : drawn.lucky, hat: seen.hat ?? drawn.hat };
    }),
  };
}

function encode_observation({ seat, round, prize, lucky, omen, seats }) {
  const slots = ({ score, bids, hat }) => [score, ...BIDS.map((bid) => +bids.includes(bid)), +(hat === "red")];
  return [seat, round, prize, lucky, omen ?? -1, ...seats.flatMap(slots)];
}
