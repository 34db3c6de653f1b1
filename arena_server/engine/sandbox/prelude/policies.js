// Asks a policy's `act`, or a game's own `bot_action`, for a move. Neither is ever sent a match's state.

function createPolicyRoutines({ load, fresh, current }, limits) {
  let latest = {};
  /** Without padding, so that an error inside the game is reported at the policy's line that called it. */
  const gameOf = (source) => {
    if (latest.source !== source) latest = { source, factory: compile(source, "", "") };
    return latest.factory();
  };
  const answer = (name) => (text, chance) => {
    const [turn, gameSource] = JSON.parse(text);
    const player = load(false);
    const { act, ...game } = name === "bot_action" ? fresh() : gameSource ? gameOf(gameSource) : {};
    current().draw = openStream(chance, current().draws);
    const given = invoke(player, name, [turn, game]);
    if (given === undefined) throw new Fault("shape", "returned nothing");
    return [toJson(given, "answer", 2 * limits.input, limits.nesting, false), ""];
  };
  return { act: answer("act"), bot_action: answer("bot_action") };
}
