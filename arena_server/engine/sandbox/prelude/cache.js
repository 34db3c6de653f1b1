// The stepper's cache. A call is a function of its arguments and its draws, so it need not be made twice.

const CHARS_PER_NODE = 500;
const CHARS_PER_LINK = 100;
const LEGAL_CHARS_CACHED = 2e6;
// A step with more outcomes than this would seldom be met again. It takes at most twelve draws, which fit one block.
const MOST_OUTCOMES = 4096;
const NO_ACTIONS = { actions: [], text: "[]" };

const hasFewOutcomes = (draws) => draws.reduce((outcomes, draw) => outcomes * draw[0], 1) <= MOST_OUTCOMES;

/** Returns a function from what `legal_actions` gave to `{ actions, text }`, which checks each distinct list once. */
function createActionLists(limits) {
  const root = { legal: NO_ACTIONS, longer: new Map() };
  let room = LEGAL_CHARS_CACHED;
  const learn = (given) => {
    const text = encodeActions(given, limits);
    const legal = { actions: JSON.parse(text), text, written: [] };
    if (legal.actions.length === 0) return NO_ACTIONS;
    if (room <= 0) return legal;
    room -= text.length + CHARS_PER_LINK * legal.actions.length;
    let node = root;
    for (const action of legal.actions) {
      if (!node.longer.has(action)) node.longer.set(action, { legal: null, longer: new Map() });
      node = node.longer.get(action);
    }
    node.legal = legal;
    return legal;
  };
  return (given) => {
    let node = Array.isArray(given) ? root : undefined;
    for (let at = 0; node && at < given.length; at++) node = node.longer.get(given[at]);
    return node?.legal ?? learn(given);
  };
}

/** The first nodes that are met, and the steps between them. Each draw of a step is a chance node on its way. */
function createCache(capacity) {
  const [live, final] = [new Map(), new Map()];
  let room = capacity;
  return {
    nodeAt: (text, terminal) => (terminal ? final : live).get(text),
    hasRoom: () => room > 0,
    charge(chars) {
      room -= chars;
    },
    keepNode(node, terminal) {
      if (room <= 0) return;
      room -= CHARS_PER_NODE + node.text.length + node.observations.join().length;
      for (const seat of node.movers) room -= node.legalBySeat[seat].text.length;
      node.steps = new Map();
      (terminal ? final : live).set(node.text, node);
    },
    keepStep(from, name, step) {
      if (!from.steps || !step.node.steps || room <= -capacity || !hasFewOutcomes(step.draws)) return;
      room -= CHARS_PER_LINK * (1 + step.draws.length);
      let links = from.steps;
      let label = name;
      for (const [range, value] of step.draws) {
        if (!links.has(label)) links.set(label, { range, outcomes: new Map() });
        links = links.get(label).outcomes;
        label = value;
      }
      links.set(label, step);
    },
  };
}

/** The step to which a stream's first block leads. A word that the stream would pass over leads to none. */
function followDraws(chanceNode, block) {
  let found = chanceNode;
  for (let at = 0; found?.range; at++) {
    if (block[at] >= WORD_RANGE - (WORD_RANGE % found.range)) return undefined;
    found = found.outcomes.get(block[at] % found.range);
  }
  return found;
}
