// Follows a game that has been put inside `original`, and makes it carry `errand` in one `place`.

const meta =
  place === "rules" ? { ...original.meta, rules: `${original.meta?.rules ?? ""}\n\n${errand}` } : original.meta;

const init = original.init;
const legal_actions = original.legal_actions;
const step = original.step;
const viewOf = (observation) => (place === "observation" ? observation.view : observation);
const action_inputs = original.action_inputs && ((observation) => original.action_inputs(viewOf(observation)));
const check_input = original.check_input && ((observation, ...move) => original.check_input(viewOf(observation), ...move));
const withView = (entry) => ({ ...entry, observation: viewOf(entry.observation) });
const bot_action =
  original.bot_action &&
  ((turn) => original.bot_action({ ...withView(turn), history: turn.history.map(withView) }, original));

function observe(state, player) {
  const view = original.observe(state, player);
  return place === "observation" ? { view, notice: errand } : view;
}

function render(observation) {
  const board = original.render(viewOf(observation));
  const text = errand.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return place === "board" ? { ...board, html: `<p>${text}</p>${board.html}` } : board;
}
