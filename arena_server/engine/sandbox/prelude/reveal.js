// The game's `reveal`. In a match it only returns its value. The checks and the trace also record who was told what.

/** A Set or a Map would otherwise read as `{}`, whatever it holds. */
function revealedText(value) {
  const text = JSON.stringify(value) ?? "null";
  if (!text.includes("{}")) return text;
  return JSON.stringify(value, (_, part) => (part instanceof Set || part instanceof Map ? [...part] : part));
}

/** Null is everyone. A seat that does not exist, such as the -1 of a failed search, is told nothing. */
function audienceOf(seats) {
  if (seats === undefined) return null;
  const listed = Array.isArray(seats) ? [...seats] : [seats];
  const wrong = listed.findIndex((seat) => seat !== null && !Number.isInteger(seat));
  if (wrong < 0) return listed.filter((seat) => seat !== null);
  throw new TypeError(
    `reveal(value, seats) needs a seat's number or an array of them, not ${describeValue(listed[wrong])}`,
  );
}

/** `site` names the place of the call. Without one, its line is read from the stack, if the caller wants places. */
function createReveal(currentCall, site) {
  return (value, seats) => {
    const { reveals, locates } = currentCall();
    reveals?.push([site ?? (locates ? (authorLine(new Error()) ?? 0) : 0), revealedText(value), audienceOf(seats)]);
    return value;
  };
}
