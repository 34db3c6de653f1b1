// Answers one request at a time. A routine that is a generator pauses now and then, and the worker resumes it with a
// fresh time limit. So long work is one request, and a call of the game that runs away is still stopped.

// The clock decides when a routine pauses, and nothing of what it gives.
const PAUSE_MILLISECONDS = 100;
const clock = Date.now;

/**
 * `begin(parameters, ...options)` gives `[value, state]`, or a generator that will. `faultOf(name, thrown)` gives
 * the request's fault if it has one, and `notes(succeeded)` its draws, log and reveals. If `mustRepeat()`, it is made again.
 */
function createRequests({ begin, faultOf, notes, mustRepeat }) {
  let request;
  let resume;
  let resumedAt = 0;
  let spent = 0; // CPU seconds, up to the request's latest pause.
  let isRepeated = false;

  const respond = (name, inspect, work) => {
    let result;
    let thrown = null;
    try {
      result = work();
      if (!Array.isArray(result)) {
        const routine = result;
        resumedAt = clock();
        const { done, value } = routine.next();
        resume = done ? undefined : () => respond(name, inspect, () => routine);
        if (!done) return "";
        result = value;
      }
    } catch (error) {
      thrown = { error };
    }
    const fault = faultOf(name, thrown);
    const reply = fault ? ["fault", JSON.stringify(fault), ""] : ["ok", ...result];
    return [...reply, inspect ? JSON.stringify(notes(!fault)) : ""].join("\t");
  };

  const start = (again) => {
    const split = request.indexOf("\t");
    const options = JSON.parse(request.slice(0, split));
    isRepeated = again;
    return respond(options[0], options[2], () => begin(request.slice(split + 1), ...options));
  };

  return {
    /** An empty reply is a pause. The text that resumes it is the CPU seconds spent so far. */
    answer(text) {
      const isNew = text[0] === "[";
      if (isNew) request = text;
      spent = isNew ? 0 : Number(text);
      const reply = isNew ? start(false) : resume();
      if (!mustRepeat()) return reply;
      resume = () => start(true);
      return "";
    },
    isDue: () => Math.abs(clock() - resumedAt) > PAUSE_MILLISECONDS,
    spent: () => spent,
    isRepeated: () => isRepeated,
  };
}
