// How the data page and the ladder write their numbers.

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

/** @param {number} count */
export const matchCount = (count) => counted(count, "match", "matches");

/** @param {number} size */
function rounded(size) {
  if (size >= 1e7 || (size > 0 && size < 1e-4)) return size.toExponential(1);
  return size >= 100 ? size.toFixed(0) : size >= 0.01 || size === 0 ? size.toFixed(2) : size.toPrecision(1);
}

/**
 * @param {number} mean
 * @param {[number, number] | null} interval
 */
export function meanWithReach(mean, interval) {
  // A sum that should be zero seldom is, and beside its interval that is noise.
  const size = interval && Math.abs(mean) < (interval[1] - mean) / 100 ? 0 : Math.abs(mean);
  const sign = size === 0 ? "" : mean > 0 ? "+" : "−";
  return `${sign}${rounded(size)}${interval ? `\u00a0±\u00a0${rounded(interval[1] - mean)}` : ""}`;
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  /** @type {[number, string][]} */
  const units = [
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
  ];
  const [size, unit] = units.find(([least]) => milliseconds >= least) ?? [1, "ms"];
  return `${Number((milliseconds / size).toFixed(1))}\u00a0${unit}`;
}
