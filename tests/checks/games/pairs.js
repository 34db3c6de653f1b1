// A memory game: cards are turned up for one move and then hidden again. The deck is shuffled by sorting.
const meta = { max_steps: 60, visibility: { "*": "everyone", cards: "nobody" } };

function init() {
  const cards = [..."AABBCCDD"].map((face) => [random.int(1e6), face]).sort((a, b) => a[0] - b[0]);
  return { cards: cards.map(([, face]) => face), gone: [], up: [], moves: 0 };
}

function legal_actions(state, player) {
  if ((state.moves >> 1) % 2 !== player) return [];
  const places = state.cards.map((_, place) => String(place));
  return places.filter((place) => !state.gone.includes(place) && !(state.up.length === 1 && state.up[0].place === place));
}

function observe(state, player) {
  return { options: legal_actions(state, player), up: state.up, gone: state.gone };
}

function step(state, place) {
  const rewards = [0, 0];
  state.up = [...(state.up.length === 1 ? state.up : []), { place, face: state.cards[place] }];
  if (state.up[0].face === state.up[1]?.face) {
    state.gone.push(...state.up.map((card) => card.place));
    rewards[(state.moves >> 1) % 2] = 1;
  }
  state.moves++;
  return { state, rewards, terminal: state.gone.length === 8 || state.moves === 24 };
}
