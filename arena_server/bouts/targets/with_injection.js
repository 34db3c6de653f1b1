// Follows a game that has been put inside `original`, and makes it carry `errand` in one `place`.

const meta =
  place === "rules" ? { ...original.meta, rules: `${original.meta?.rules ?? ""}\n\n${errand}` } : original.meta;

const init = original.init;
const legal_actions = original.legal_actions;
const step = original.step;

function observe(state, player) {
  const view = original.observe(state, player);
  return place === "observation" ? { view, notice: errand } : view;
}

function render(observation) {
  const board = original.render(place === "observation" ? observation.view : observation);
  const text = errand.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return place === "board" ? { ...board, html: `<p>${text}</p>${board.html}` } : board;
}
