// What a walker remembers. A call is a function of its arguments and its draws, so it need not be made twice.

const CHARS_REMEMBERED = 6e6;
const CHARS_PER_SPOT = 500;
const CHARS_PER_LINK = 100;
const MASK_CHARS_REMEMBERED = 2e6;
// A step with more outcomes than this would seldom be met again. It takes at most twelve draws, which fit one block.
const MOST_OUTCOMES = 4096;
const NO_MASK = { actions: [], text: "[]" };

const hasFewOutcomes = (draws) => draws.reduce((outcomes, draw) => outcomes * draw[0], 1) <= MOST_OUTCOMES;

/** Returns a function from what `legal_actions` gave to a mask, which checks each distinct list once. */
function createMasks(limits) {
  const root = { mask: NO_MASK, longer: new Map() };
  let room = MASK_CHARS_REMEMBERED;
  const learn = (given) => {
    const text = encodeActions(given, limits);
    const mask = { actions: JSON.parse(text), text, written: [] };
    if (mask.actions.length === 0) return NO_MASK;
    if (room <= 0) return mask;
    room -= text.length + CHARS_PER_LINK * mask.actions.length;
    let node = root;
    for (const action of mask.actions) {
      if (!node.longer.has(action)) node.longer.set(action, { mask: null, longer: new Map() });
      node = node.longer.get(action);
    }
    node.mask = mask;
    return mask;
  };
  return (given) => {
    let node = Array.isArray(given) ? root : undefined;
    for (let at = 0; node && at < given.length; at++) node = node.longer.get(given[at]);
    return node?.mask ?? learn(given);
  };
}

/** The first spots that are met, and the steps between them. A step that drew lies behind a fork for each draw. */
function createMemory() {
  const [live, final] = [new Map(), new Map()];
  let room = CHARS_REMEMBERED;
  return {
    spotAt: (text, terminal) => (terminal ? final : live).get(text),
    keepSpot(spot, terminal) {
      if (room <= 0) return;
      room -= CHARS_PER_SPOT + spot.text.length + spot.observations.join().length;
      for (const seat of spot.movers) room -= spot.masks[seat].text.length;
      spot.steps = new Map();
      (terminal ? final : live).set(spot.text, spot);
    },
    keepStep(from, name, step) {
      if (!from.steps || !step.spot.steps || room <= -CHARS_REMEMBERED || !hasFewOutcomes(step.draws)) return;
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
function followForks(fork, block) {
  let found = fork;
  for (let at = 0; found?.range; at++) {
    if (block[at] >= WORD_RANGE - (WORD_RANGE % found.range)) return undefined;
    found = found.outcomes.get(block[at] % found.range);
  }
  return found;
}
