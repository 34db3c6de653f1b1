// Several calls of a game in one request, which saves the trips between them.

function createRoutines({ single, current, inputs, hasInputs }, limits) {
  /** `init` or `step`, then each seat's views, each in a fresh instance. The seat count precedes the arguments. */
  const position = (name) => (text, chance) => {
    const players = Number.parseInt(text, 10);
    const [outcome, state] = single(name, text.slice(text.indexOf("[")), chance);
    const byChance = current().draws.length > 0;
    const bySeat = (view) => Array.from({ length: players }, (_, seat) => single(view, `[${state},${seat}]`)[0]);
    const observations = bySeat("observe");
    const legalBySeat = outcome.endsWith("true]") ? [] : bySeat("legal_actions");
    const schemasOf = (legal, seat) => JSON.stringify(inputs.schemasOf(observations[seat], JSON.parse(legal)));
    const schemas = hasInputs() ? legalBySeat.map(schemasOf) : [];
    const views = `[${outcome},[${observations}],[${legalBySeat}],[${schemas}],${byChance}]`;
    return [withinSize(views, "views", limits.state), state];
  };

  return { "init+views": position("init"), "step+views": position("step") };
}
