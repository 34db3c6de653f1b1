// Secret roles decide who moves at night, so turns are hidden. By day everyone votes at once.
const meta = {
  players: 5,
  simultaneous: true,
  hidden_turns: true,
  visibility: { "roles.$seat": "owner", "notes.$seat": "owner", alive: "everyone", night: "everyone", votes: "everyone" },
};

function init() {
  const roles = random.shuffle(["wolf", "seer", "villager", "villager", "villager"]);
  return { roles, notes: roles.map(() => []), alive: [0, 1, 2, 3, 4], night: true, votes: [] };
}

function legal_actions(state, player) {
  if (!state.alive.includes(player) || (state.night && state.roles[player] === "villager")) return [];
  return state.alive.filter((seat) => seat !== player).map(String);
}

function observe(state, player) {
  return { options: state.alive, role: state.roles[player], notes: state.notes[player], night: state.night, votes: state.votes };
}

function step(state, actions) {
  const [wolf, seer] = ["wolf", "seer"].map((role) => state.roles.indexOf(role));
  const against = (seat) => actions.filter((action) => action === String(seat)).length;
  let victim = Number(actions[wolf]);
  if (!state.night) {
    victim = state.alive.reduce((most, seat) => (against(seat) > against(most) ? seat : most));
    state.votes = actions;
  } else if (actions[seer] !== null) state.notes[seer].push(`${actions[seer]} is a ${state.roles[actions[seer]]}`);
  state.alive = state.alive.filter((seat) => seat !== victim);
  state.night = !state.night;
  const terminal = victim === wolf || state.alive.length < 3;
  return { state, rewards: state.roles.map((_, seat) => Number(terminal && (seat === wolf) !== (victim === wolf))), terminal };
}
