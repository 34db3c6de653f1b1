// Returns, lengths and latency. Each plot says what it was drawn from.

import { h } from "../dom.js";
import { interfaceName, signed } from "../words.js";
import { barChart, rangeChart } from "./charts.js";
import { counted, duration, matchCount, meanWithReach } from "./figures.js";

/**
 * @typedef {{key: string | number, matches: number, mean: number, interval: [number, number] | null}} Mean
 * @typedef {{from: number, to: number, matches: number}} Bin
 * @typedef {{key: string, moves: number, percentiles: number[]}} Times The 10th, 25th, 50th, 75th and 90th.
 * @typedef {{matches: number, of_moves: number, by_interface: Times[]}} Latency
 * @typedef {{
 *   only_latest: number | null, returns: {by_seat: Mean[], by_interface: Mean[]}, lengths: Bin[], latency: Latency,
 * }} Plots
 */

const LATENCY_TICKS_MS = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 3_600_000, 36_000_000, 360_000_000];
const MOST_TICKS = 6;

/**
 * @param {string} title
 * @param {SVGElement | false} picture
 * @param {string} note
 */
const panel = (title, picture, note) =>
  h("section", { class: "panel" }, h("h2", {}, title), picture, h("p", { class: "muted small" }, note));

/**
 * @param {Plots} plots
 * @param {string} game The one that the returns are from.
 * @param {boolean} amongOthers
 */
export function plotPanels({ only_latest, returns, lengths, latency }, game, amongOthers) {
  const where = amongOthers ? `${game}, the most played of these games` : game;
  const scale = returnScale([...returns.by_seat, ...returns.by_interface]);
  return [
    only_latest &&
      h("p", { class: "muted below" }, `The plots go back only ${matchCount(only_latest)}. Filters reach the rest.`),
    returnsPanel("Return by seat", returns.by_seat, scale, where),
    returnsPanel("Return by interface", returns.by_interface, scale, where, " Opponents and seats may differ."),
    lengthsPanel(lengths),
    latencyPanel(latency),
  ];
}

/** @param {Mean[]} means Both plots share the scale, and it always holds zero. */
function returnScale(means) {
  const values = [0, ...means.flatMap(({ mean, interval }) => interval ?? [mean])].filter(Number.isFinite);
  const [least, most] = values.some(Boolean) ? [Math.min(...values), Math.max(...values)] : [-1, 1];
  const rough = most / 4 - least / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  const steps = Math.ceil(most / step) - first;
  const ticks = Array.from({ length: steps + 1 }, (_, n) => ({
    at: n / steps,
    text: signed((first + n) * step),
    strong: first + n === 0,
  }));
  return { ticks, place: (/** @type {number} */ value) => (value / step - first) / steps };
}

/**
 * @param {string} title
 * @param {Mean[]} means
 * @param {ReturnType<typeof returnScale>} scale
 * @param {string} where
 */
function returnsPanel(title, means, { ticks, place }, where, caution = "") {
  if (means.length === 0) return panel(title, false, `No match was played to its end in ${where}.`);
  const ranges = means.map(({ key, matches, mean, interval }) => ({
    name: typeof key === "number" ? `Seat ${key}` : interfaceName(key),
    figure: meanWithReach(mean, interval),
    sample: matchCount(matches),
    colour: typeof key === "number" ? `--seat-${key}` : "--accent",
    point: place(mean),
    whisker: interval?.map(place) ?? null,
  }));
  const hollow = means.some(({ interval }) => !interval) ? " A hollow point has too few results for an interval." : "";
  const losses = "A forfeit or a failure to choose a move counts as the lowest return.";
  const note = `Matches with a result in ${where}. The mean, with a 95% interval. ${losses}${hollow}${caution}`;
  return panel(title, rangeChart(title, ranges, ticks), note);
}

/** @param {Bin[]} bins */
function lengthsPanel(bins) {
  const title = "Length";
  if (bins.length === 0) return panel(title, false, "There are no matches to measure.");
  const bars = bins.map(({ from, to, matches }) => {
    const name = from === to ? String(from) : `${from}–${to}`;
    return { name, count: matches, description: `${name} ${name === "1" ? "move" : "moves"}: ${matchCount(matches)}` };
  });
  const total = bins.reduce((sum, { matches }) => sum + matches, 0);
  return panel(title, barChart(title, bars), `How many matches had how many moves, out of ${matchCount(total)}.`);
}

/** @param {Latency} latency */
function latencyPanel({ matches, of_moves, by_interface }) {
  const title = "Latency";
  if (by_interface.length === 0) return panel(title, false, `No move was timed in the latest ${matchCount(matches)}.`);
  const slowest = Math.max(1000, ...by_interface.map(({ percentiles }) => percentiles[4]));
  const end = LATENCY_TICKS_MS.find((tick) => tick >= slowest) ?? slowest;
  const place = (/** @type {number} */ milliseconds) => Math.log(Math.max(1, milliseconds)) / Math.log(end);
  const within = LATENCY_TICKS_MS.filter((tick) => tick <= end);
  const ticks = within
    .filter((_, n) => within.length <= MOST_TICKS || (within.length - n) % 2 === 1)
    .map((tick) => ({ at: place(tick), text: duration(tick) }));
  const ranges = by_interface.map(({ key, moves, percentiles: [p10, p25, median, p75, p90] }) => ({
    name: interfaceName(key),
    figure: `median ${duration(median)}`,
    sample: counted(moves, "move"),
    colour: "--accent",
    point: place(median),
    whisker: [p10, p90].map(place),
    box: [p25, p75].map(place),
  }));
  const drawn = by_interface.reduce((sum, { moves }) => sum + moves, 0);
  const moves =
    drawn < of_moves ? `A sample of ${drawn.toLocaleString()} of the ${counted(of_moves, "move")}` : "Moves";
  const note = `${moves} in the latest ${matchCount(matches)}, on a log scale. The bar holds the middle 50%, and the line 80%.`;
  return panel(title, rangeChart(title, ranges, ticks), note);
}
