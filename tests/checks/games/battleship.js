// Ships are the keys of a hidden object, placed by secret moves. Hits and misses are public.
const meta = { visibility: { "ships.$seat": "owner", shots: "everyone", turn: "everyone" } };
const CELLS = [..."abcde"].flatMap((row) => [1, 2, 3, 4].map((column) => row + column));
const isPlacing = (state) => state.turn < 6;

function init() {
  return { ships: [{}, {}], shots: [{}, {}], turn: 0 };
}

function legal_actions(state, player) {
  if (state.turn % 2 !== player) return [];
  return CELLS.filter((cell) => !(cell in (isPlacing(state) ? state.ships : state.shots)[player]));
}

function observe(state, player) {
  return { options: CELLS, ships: Object.keys(state.ships[player]), shots: state.shots };
}

function step(state, action) {
  const mover = state.turn % 2;
  if (isPlacing(state)) state.ships[mover][action] = true;
  else state.shots[mover][action] = action in state.ships[1 - mover] ? "hit" : "miss";
  state.turn++;
  const terminal = Object.values(state.shots[mover]).filter((shot) => shot === "hit").length === 3;
  return { state, rewards: [0, 1].map((seat) => (terminal ? (seat === mover ? 1 : -1) : 0)), terminal };
}
