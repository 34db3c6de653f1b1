// Runs the search or the proof over many requests, since one call may take only a second. Where it pauses changes no
// result.

// Taken before the realm is locked, which hides the clock from games.
const milliseconds = performance.now.bind(performance);
const SLICE_MILLISECONDS = 80;

ROUTINE_SETS.push((host) => {
  let running = null;

  const begin = ({ task, deals, ...options }) => {
    const dealOf = ([seed, key, argument, players]) => {
      const seats = Array.from({ length: players }, (_, seat) => seat);
      return { seed, key: keyWords(key), argument, players, seats };
    };
    const player = createPlayer(host, { ...options, task });
    const steps = (task === "prove" ? proveRule : samplePairs)(player, { ...options, deals: deals.map(dealOf) });
    return { player, steps, taken: 0, next: null };
  };

  /** With `oneStep`, the reply has the play whose last step comes next, in case that step never returns. */
  const leaks = (text) => {
    const [options, oneStep] = JSON.parse(text);
    if (options) running = begin(options);
    if (!running) return ['{"lost":true}', ""];
    const pauseAt = milliseconds() + SLICE_MILLISECONDS;
    let reply;
    try {
      do {
        const { done, value } = running.steps.next();
        if (done) reply = { result: value };
        running.next = value;
        running.taken++;
      } while (!reply && !oneStep && milliseconds() < pauseAt);
      reply ??= {
        taken: running.taken,
        work: running.player.work(),
        next: oneStep ? describePlay(running.next) : null,
      };
    } catch (error) {
      const { next } = running;
      running = null; // Frees the heap, which may be what ran out.
      if (!next) throw error;
      reply = { fault: describePlay(next), thrown: describeFault(error, false).problem };
    }
    host.forget();
    return [JSON.stringify(reply), ""];
  };
  return { leaks };
});
