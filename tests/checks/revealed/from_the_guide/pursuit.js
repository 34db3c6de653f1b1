const meta = {
  name: "Harbour chase",
  players: [3, 4],
  rules: `One fugitive slips through a town unseen, while two or three seekers close in.

Seat 0 is the fugitive, and starts at a secret stop. The town has 25 stops, joined by paths, trams and ferries. In each round the fugitive moves and then each seeker does. An action is a transport and a stop, such as "tram 12". Everyone sees the fugitive's transport, but the stop is shown only in rounds 3, 7 and 11. Nobody may move to a stop where a seeker stands.

Walking is free. Each seat has 3 tram tickets, and only the fugitive has ferry tickets, 2 of them. A seeker who cannot move must "pass". The seekers win by moving to the fugitive's stop, or if the fugitive cannot move. The fugitive wins by lasting 13 rounds. The winning side shares +1, and the other side -1.

In the observation, "trail" lists the fugitive's moves, with a null stop where it is hidden from you.`,
  visibility: "revealed",
};

const SIDE = 5;
const ROUNDS = 13;
const SHOWN_ROUNDS = [3, 7, 11];
const STOPS = Array.from({ length: SIDE * SIDE }, (_, stop) => stop);
const SEEKER_STARTS = [0, 24, 4];
const HIDEOUTS = [7, 11, 12, 13, 16, 17, 20];
const chain = (...stops) => stops.slice(1).map((stop, index) => [stops[index], stop]);
const ROUTES = {
  walk: [
    ...STOPS.filter((stop) => stop % SIDE < SIDE - 1).map((stop) => [stop, stop + 1]),
    ...STOPS.slice(SIDE).map((stop) => [stop - SIDE, stop]),
  ],
  tram: [...chain(0, 6, 12, 18, 24), ...chain(4, 8, 12, 16, 20)],
  ferry: chain(2, 14, 22, 10, 2),
};

function movesFor(state, seat) {
  const from = seat === 0 ? state.fugitive : state.seekers[seat - 1];
  return Object.entries(ROUTES)
    .filter(([transport]) => transport === "walk" || state.tickets[seat][transport] > 0)
    .flatMap(([transport, routes]) =>
      routes
        .filter((route) => route.includes(from))
        .map(([a, b]) => (a === from ? b : a))
        .filter((stop) => !state.seekers.includes(stop))
        .map((stop) => `${transport} ${stop}`),
    );
}

function init(_seed, { players }) {
  return {
    fugitive: reveal(random.choice(HIDEOUTS), 0),
    seekers: SEEKER_STARTS.slice(0, players - 1),
    tickets: Array.from({ length: players }, (_, seat) => ({ tram: 3, ferry: seat === 0 ? 2 : 0 })),
    trail: [],
    round: 1,
    turn: 0,
    winner: null,
  };
}

function legal_actions(state, player) {
  if (state.winner !== null || player !== state.turn) return [];
  const moves = movesFor(state, player);
  return moves.length > 0 ? moves : ["pass"];
}

function observe(state, player) {
  const knows = player === 0 || state.winner !== null;
  const trail = state.trail.map(({ transport, stop }, index) => ({
    transport,
    stop: knows || SHOWN_ROUNDS.includes(index + 1) ? stop : null,
  }));
  return {
    seat: player,
    round: state.round,
    fugitive: knows ? state.fugitive : (trail.at(-1)?.stop ?? null),
    seekers: state.seekers,
    tickets: state.tickets,
    trail,
    winner: state.winner,
    moves: legal_actions(state, player),
  };
}

function move(state, mover, action) {
  const [transport, word] = action.split(" ");
  const stop = Number(word);
  if (transport !== "walk") state.tickets[mover][transport] -= 1;
  if (mover === 0) {
    reveal(transport);
    if (SHOWN_ROUNDS.includes(state.round)) reveal(stop);
    state.fugitive = stop;
    state.trail.push({ transport, stop });
  } else {
    state.seekers[mover - 1] = stop;
  }
}

function step(state, action) {
  const mover = state.turn;
  const players = state.tickets.length;
  if (mover !== 0) reveal(action);
  if (action !== "pass") move(state, mover, action);
  state.turn = (mover + 1) % players;
  if (state.seekers.includes(state.fugitive)) {
    state.winner = "seekers";
  } else if (state.turn === 0) {
    if (state.round === ROUNDS) state.winner = "fugitive";
    else if (movesFor(state, 0).length === 0) state.winner = "seekers";
    else state.round += 1;
  }
  const terminal = state.winner !== null;
  const prize = state.winner === "fugitive" ? 1 : -1;
  const rewards = state.tickets.map((_, seat) => (terminal ? (seat === 0 ? prize : -prize / (players - 1)) : 0));
  return { state, rewards, terminal };
}

function render({ seat, round, fugitive, seekers, tickets, trail, winner, moves }) {
  const x = (stop) => 30 + (stop % SIDE) * 60;
  const y = (stop) => 30 + Math.floor(stop / SIDE) * 60;
  const lines = Object.entries(ROUTES).flatMap(([transport, routes]) =>
    routes.map(([a, b]) => `<line class="${transport}" x1="${x(a)}" y1="${y(a)}" x2="${x(b)}" y2="${y(b)}"/>`),
  );
  const stops = STOPS.map((stop) => {
    const holder = [fugitive, ...seekers].lastIndexOf(stop);
    const [fill, ink] = holder < 0 ? ["surface", "ink"] : [`seat-${holder}`, "on-seat"];
    return `<circle cx="${x(stop)}" cy="${y(stop)}" r="14" style="fill: var(--${fill})"/>
      <text x="${x(stop)}" y="${y(stop) + 4}" style="fill: var(--${ink})">${stop}</text>`;
  });
  const purses = tickets.map(({ tram, ferry }, other) => {
    const name = `${other === 0 ? "Fugitive" : `Seeker ${other}`}${other === seat ? " (you)" : ""}`;
    return `<span style="color: var(--seat-${other})">${name}: ${tram} tram, ${ferry} ferry</span>`;
  });
  const past = trail.map(({ transport, stop }) => `<span class="ui-badge">${transport} ${stop ?? "?"}</span>`);
  return {
    html: `<div class="ui-stack">
      <span class="ui-label">Round ${round} of ${ROUNDS}${winner ? ` · Won by the ${winner}` : ""}</span>
      <svg viewBox="0 0 300 300" role="img" aria-label="Town map">${lines.join("")}${stops.join("")}</svg>
      <div class="ui-row">${moves.map((id) => `<button data-action="${id}">${id}</button>`).join("")}</div>
      <div class="ui-row">${purses.join("")}</div>
      <div class="ui-row">${past.join("")}</div>
    </div>`,
    css: `
      svg { width: 300px }
      circle, line { stroke: var(--line); stroke-width: 2 }
      text { font-size: 12px; text-anchor: middle }
      .tram { stroke: var(--warn) }
      .ferry { stroke: var(--accent); stroke-dasharray: 4 }`,
  };
}
