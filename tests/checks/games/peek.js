// Seats walk a row of crates. Where one looks is public, and what it sees goes into its own notes.
const meta = { visibility: { "*": "everyone", crates: "nobody", "notes.$seat": "owner" } };

function init() {
  const crates = random.shuffle([..."AAABBBCCCDDD"]);
  return { crates, notes: [0, 1].map(() => crates.map(() => null)), places: [0, 11], opened: [], moves: 0 };
}

function legal_actions(state, player) {
  if (state.moves % 2 !== player) return [];
  const near = state.crates.map((_, place) => place).filter((place) => Math.abs(place - state.places[player]) <= 3);
  return near.flatMap((place) => [`peek ${place}`, `open ${place}`]);
}

function observe(state, player) {
  const { notes, places, opened } = state;
  return { options: legal_actions(state, player), notes: notes[player], places, opened };
}

function step(state, action) {
  const [verb, number] = action.split(" ");
  const [seat, place] = [state.moves % 2, Number(number)];
  const rewards = [0, 0];
  state.places[seat] = place;
  if (verb === "peek") state.notes[seat][place] = state.crates[place];
  else {
    state.opened.push(state.crates[place]);
    rewards[seat] = state.crates[place] === "A" ? 1 : 0;
  }
  state.moves++;
  return { state, rewards, terminal: state.moves === 12 };
}
