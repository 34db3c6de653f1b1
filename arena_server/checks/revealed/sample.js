// The leak search: rounds of one play and its twins, until the counted work is done.

const TWIN_SHARE = 3; // Of a round's work, for each part that goes to its play.
const FEWEST_TWINS = 8;
const FEWEST_TO_FOCUS = 4;
const MOST_TWINS = 150;
const DIFFERENCES = 4; // The most by which a twin may differ.

function createRng(seed) {
  const fraction = createFractions(seed);
  const below = (count) => Math.floor(fraction() * count);
  return { fraction, below, pick: (items) => items[below(items.length)] };
}

function* samplePairs(player, options) {
  const rng = createRng(options.rngSeed);
  const tally = createTally();
  const steering = createSteering(player, rng, options, tally);
  const twins = createTwins(player, rng, steering, tally);
  const counts = { plays: 0, pairs: 0 };
  let budget = options.work;
  let leak = null;
  let scouting = 0;

  /** Once there is a leak, a little more work goes to a plainer example of it. */
  const keep = (found, differences) => {
    const isForced = describePlay(found.histories[0]).draws.length > 0;
    const complexity = (isForced ? 1000 : 0) + 100 * differences + found.turn;
    if (!leak) budget = Math.min(budget, 1.3 * player.work() + options.workAfterLeak);
    if (!leak || complexity < leak.complexity) leak = { ...found, complexity };
  };

  function* examine(play, focus, allowance) {
    const changes = createChanges(play.steps, rng);
    const last = play.steps.length - 1;
    const began = player.work();
    // Where few secrets are left by the focus, most twins end early, and more of them are needed.
    const goesOn = () => player.work() - began < allowance * (focus !== undefined && reached < FEWEST_TO_FOCUS ? 4 : 1);
    let reached = 0;
    let lasting = null; // The latest change that stayed secret until its focus.
    for (let made = 0; made < MOST_TWINS && (made < FEWEST_TWINS || goesOn()); made++) {
      if (player.work() > budget) return;
      const aim = focus ?? (rng.below(2) ? last : rng.below(last + 1));
      const earlier = lasting?.size < DIFFERENCES && !leak && rng.below(3) === 0 ? lasting : null;
      const change = changes.change(aim, earlier);
      if (!change) continue;
      const result = yield* twins.compare(play, change, changes);
      counts.pairs++;
      if (result.leak) keep(result.leak, change.size);
      if (result.leak) continue;
      for (const secret of change.secrets) secret.lasts = Math.max(secret.lasts ?? -1, result.lasts);
      if (result.lasts >= aim) [lasting, reached] = [change, reached + 1];
    }
    const change = changes.change(last, null, true);
    if (change) yield* twins.compareBoards(play, change);
  }

  while (player.work() < budget) {
    if (scouting < options.scoutShare * player.work()) {
      scouting -= player.work();
      yield* steering.scout(options.work / 30);
      scouting += player.work();
      continue;
    }
    const plan = steering.plan();
    const began = player.work();
    const play = yield* steering.play(plan, options.work / 10);
    const cost = Math.min(player.work() - began, options.work / 10);
    counts.plays++;
    tally.notePlay(play);
    yield* twins.redraw(play);
    yield* examine(play, plan.focus, TWIN_SHARE * cost);
  }
  return { leak: leak && describeLeak(leak), ...counts, runs: steering.runs(), ...tally.summary() };
}

const describeLeak = ({ seat, histories }) => ({ seat, plays: histories.map(describePlay) });
