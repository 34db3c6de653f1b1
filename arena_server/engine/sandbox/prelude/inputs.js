// Moves with an input. A seat's choice is an action id, or `{ action, input }`.

const INPUT_TRIES = 400;
// A source that ends so is played with each value of an input as an action of its own, such as `bid := 37`.
const ENUMERATED = "\n// Inputs are enumerated.";
const ASSIGNS = " := ";

/** A game's own `step` takes the ids and the inputs apart. */
function stepWithInputs(step) {
  const actionOf = (choice) => (isRecord(choice) ? choice.action : choice);
  const inputOf = (choice) => (isRecord(choice) ? choice.input : null);
  return (state, move) =>
    Array.isArray(move)
      ? step(state, move.map(actionOf), move.map(inputOf))
      : step(state, actionOf(move), inputOf(move));
}

/** `ask(name, ...arguments)` calls a fresh instance of the game. `seen` is an observation as JSON text. */
function createInputRules(ask, limits) {
  /** The checked schemas of those of `actions` that have one. The game's other entries are not read. */
  const schemasOf = (seen, actions) => {
    if (actions.length === 0) return {};
    const all = ask("action_inputs", JSON.parse(seen)) ?? {};
    if (!isRecord(all))
      throw new Fault("shape", `returned ${describeValue(all)}, not an object from action ids to schemas`);
    const entries = actions.filter((action) => Object.hasOwn(all, action)).map((action) => [action, all[action]]);
    const given = Object.fromEntries(entries.filter(([, schema]) => schema));
    const schemas = JSON.parse(toJson(given, "inputs", limits.observation, limits.nesting, false));
    for (const [action, schema] of Object.entries(schemas)) checkSchema(schema, JSON.stringify(action), limits);
    return schemas;
  };

  /** Gives `[input, null]` with the input as `step` gets it, or `[null, sentence]`. */
  const judge = (seen, action, schema, given) => {
    let input;
    try {
      input = fitted(given, schema, "The input");
    } catch (error) {
      if (error instanceof Misfit) return [null, error.sentence];
      throw error;
    }
    const text = JSON.stringify(input);
    if (text.length > limits.input) return [null, `The input must be at most ${limits.input} characters of JSON.`];
    const sentence = ask("check_input", JSON.parse(seen), action, JSON.parse(text));
    if (!sentence) return [input, null];
    if (typeof sentence !== "string")
      throw new Fault("shape", `returned ${describeValue(sentence)}, not null or a sentence`);
    return [null, sentence.slice(0, limits.logLine).toWellFormed()];
  };

  function* candidates(schema, fraction, withEnds) {
    const hasExamples = (one) =>
      one.examples?.length > 0 ||
      (!one.enum && Object.values(one.items ? [one.items] : (one.properties ?? {})).some(hasExamples));
    const few = !hasExamples(schema) && countValues(schema) <= INPUT_TRIES;
    if (schema.examples?.length > 0) {
      for (const left = [...schema.examples]; left.length > 0; ) yield left.splice(fraction() * left.length, 1)[0];
      return;
    }
    if (withEnds) yield* [0, 1].map((end) => drawValue(schema, () => end));
    for (let tries = 0; tries < (few ? 8 : INPUT_TRIES); tries++) yield drawValue(schema, fraction);
    // So a few values are never all missed by chance.
    if (few) yield* candidates({ examples: listValues(schema) }, fraction);
  }

  /** Up to `most` different inputs that are accepted, and the last refusal, as `[input, sentence]`. */
  const find = (seen, action, schema, fraction, most) => {
    const [found, tried] = [[], new Set()];
    let refused = null;
    let draws = 0;
    for (const candidate of candidates(schema, fraction, most > 1)) {
      if (found.length > 0 && ++draws > 4 * most) break;
      if (tried.size === tried.add(JSON.stringify(candidate)).size) continue;
      const [input, sentence] = judge(seen, action, schema, candidate);
      if (sentence) refused = [candidate, sentence];
      else if (found.push(input) === most) break;
    }
    return { found, refused };
  };

  /** Every input that is accepted, or null if the schema allows too many to try. */
  const findAll = (seen, action, schema) =>
    countValues(schema) > limits.listedInputs
      ? null
      : listValues(schema).flatMap((value) => {
          const [input, sentence] = judge(seen, action, schema, value);
          return sentence ? [] : [input];
        });

  /** A legal choice: one of the actions, each as likely, with an input if it takes one. Null if none can be found. */
  const drawChoice = (seen, legal, fraction) => {
    for (const left = [...legal]; left.length > 0; ) {
      const [action] = left.splice(fraction() * left.length, 1);
      const [schema] = Object.values(schemasOf(seen, [action]));
      if (!schema) return action;
      const { found } = find(seen, action, schema, fraction, 1);
      if (found.length > 0) return { action, input: found[0] };
    }
    return null;
  };

  /** The ids of the enumerated game. */
  const enumerate = (seen, legal) => {
    const schemas = schemasOf(seen, legal);
    const refuse = (action, problem) => {
      throw new Fault("unlisted", `offers ${JSON.stringify(action)}, ${problem}`);
    };
    const ids = legal.flatMap((action) => {
      if (action.includes(ASSIGNS)) refuse(action, `an id with "${ASSIGNS}" in it`);
      if (!Object.hasOwn(schemas, action)) return [action];
      const count = countValues(schemas[action]);
      const size =
        count === Infinity ? "has text or a range of numbers in it" : `has more than ${limits.listedInputs} values`;
      const inputs = findAll(seen, action, schemas[action]) ?? refuse(action, `whose input ${size}`);
      return inputs.map((input) => action + ASSIGNS + JSON.stringify(input));
    });
    const long = ids.find((id) => id.length > limits.action);
    if (long) refuse(long.split(ASSIGNS)[0], `whose input takes more than ${limits.action} characters to write`);
    if (ids.length > limits.legalActions) refuse(legal[0], `among more than ${limits.legalActions} moves in all`);
    return ids;
  };

  return { schemasOf, judge, find, findAll, drawChoice, enumerate };
}

/** The same game with no inputs. */
function enumeratedGame(game, ask, inputs, limits) {
  const choiceOf = (id) => {
    const at = id?.indexOf(ASSIGNS) ?? -1;
    return at < 0 ? id : { action: id.slice(0, at), input: JSON.parse(id.slice(at + ASSIGNS.length)) };
  };
  return {
    ...game,
    meta: game.meta && { ...game.meta, actions: undefined },
    action_inputs: undefined,
    step: (state, move) => game.step(state, Array.isArray(move) ? move.map(choiceOf) : choiceOf(move)),
    legal_actions(state, seat) {
      const copy = deepCopy(state);
      const legal = JSON.parse(encodeActions(game.legal_actions.call(undefined, state, seat), limits));
      if (legal.length === 0) return legal;
      return inputs.enumerate(encodeResult("observe", ask("observe", copy, seat), limits, false)[0], legal);
    },
  };
}

function createInputRoutines({ load, inputs }) {
  const routine = (work) => (text) => {
    load(false);
    const [observation, ...rest] = JSON.parse(text);
    return [JSON.stringify(work(JSON.stringify(observation), ...rest)), ""];
  };
  return {
    /** The schemas, and for each its `found` and `refused`. */
    action_inputs: routine((seen, actions, seed, most) => {
      const [schemas, fraction] = [inputs.schemasOf(seen, actions), createFractions(seed)];
      const search = ([action, schema]) => [action, inputs.find(seen, action, schema, fraction, most)];
      return [schemas, Object.fromEntries(Object.entries(most > 0 ? schemas : {}).map(search))];
    }),
    check_input: routine(inputs.judge),
    enumerate: routine(inputs.enumerate),
  };
}
