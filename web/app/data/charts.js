// Charts as inline SVG. Places across are percentages, so a chart fits any width and its text keeps its size.

const ROW_HEIGHT = 46;
const AXIS_HEIGHT = 22;
const BARS_HEIGHT = 130;
const HEADROOM = 20;

/** @typedef {{at: number, text: string, strong?: boolean}} Tick `at` runs from 0 to 1. */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

const percent = (/** @type {number} */ fraction) => `${(100 * fraction).toFixed(2)}%`;

/**
 * @param {string} description All that the picture says, for someone who cannot see it.
 * @param {number} height Above the axis.
 * @param {Tick[]} ticks
 * @param {SVGElement[]} parts
 */
function chart(description, height, ticks, parts) {
  const anchor = (/** @type {number} */ at) => (at === 0 ? "start" : at === 1 ? "end" : "middle");
  const labels = ticks.map(({ at, text }) =>
    svg("text", { class: "faint", x: percent(at), y: height + 16, "text-anchor": anchor(at) }, text),
  );
  const attributes = { class: "chart", role: "img", "aria-label": description, height: height + AXIS_HEIGHT };
  return svg("svg", attributes, ...parts, ...labels);
}

/**
 * @typedef {object} Range One row of a range chart. Its places run from 0 to 1.
 * @property {string} name
 * @property {string} figure
 * @property {string} sample
 * @property {string} colour
 * @property {number} point
 * @property {number[] | null} whisker With none, the point is drawn hollow.
 * @property {number[]} [box]
 */

/**
 * @param {string} title
 * @param {Range[]} ranges
 * @param {Tick[]} ticks
 */
export function rangeChart(title, ranges, ticks) {
  const rows = ranges.map(({ name, figure, sample, colour, point, whisker, box }, place) => {
    const top = place * ROW_HEIGHT;
    const y = top + 32;
    const span = (/** @type {string} */ kind, /** @type {number[]} */ [from, to]) =>
      svg("line", { class: kind, x1: percent(from), x2: percent(to), y1: y, y2: y });
    const notch = (/** @type {Tick} */ { at, strong }) =>
      svg("line", { class: strong ? "zero" : "grid", x1: percent(at), x2: percent(at), y1: y - 8, y2: y + 8 });
    return svg(
      "g",
      { style: `--colour: var(${colour})` },
      svg(
        "text",
        { y: top + 16 },
        svg("tspan", { class: "name" }, name),
        svg("tspan", { class: "faint" }, ` · ${sample}`),
      ),
      svg("text", { x: "100%", y: top + 16, "text-anchor": "end" }, figure),
      span("grid", [0, 1]),
      ...ticks.map(notch),
      ...(whisker ? [span("whisker", whisker)] : []),
      ...(box ? [span("box", box)] : []),
      svg("circle", { class: whisker ? "point" : "point hollow", cx: percent(point), cy: y, r: 5 }),
    );
  });
  const description = ranges.map(({ name, figure, sample }) => `${name}: ${figure}, from ${sample}.`);
  return chart(`${title}. ${description.join(" ")}`, ranges.length * ROW_HEIGHT - 4, ticks, rows);
}

/**
 * @param {string} title
 * @param {{name: string, count: number, description: string}[]} bars
 */
export function barChart(title, bars) {
  const most = Math.max(...bars.map(({ count }) => count));
  const tallest = bars.findIndex(({ count }) => count === most);
  const slots = Math.max(bars.length, 5); // One bar alone would fill the chart.
  const centre = (/** @type {number} */ place) => (place + 0.5 + (slots - bars.length) / 2) / slots;
  const floor = HEADROOM + BARS_HEIGHT;
  const parts = bars.flatMap(({ count, description }, place) => {
    if (count === 0) return [];
    const height = Math.max(2, (BARS_HEIGHT * count) / most);
    const shape = { x: percent(centre(place) - 0.42 / slots), width: percent(0.84 / slots), y: floor - height, height };
    const bar = svg("rect", { class: "bar", rx: 2, ...shape }, svg("title", {}, description));
    const above = { x: percent(centre(place)), y: shape.y - 5, "text-anchor": "middle" };
    const hasRoom = slots * most.toLocaleString().length <= 36;
    return hasRoom || place === tallest ? [bar, svg("text", above, count.toLocaleString())] : [bar];
  });
  const every = Math.ceil((slots * (Math.max(...bars.map(({ name }) => name.length)) + 2)) / 36);
  const ticks = bars.map(({ name }, place) => ({ at: centre(place), text: name })).filter((_, n) => n % every === 0);
  const descriptions = bars.filter(({ count }) => count > 0).map(({ description }) => `${description}.`);
  const axis = svg("line", { class: "grid", x1: 0, x2: "100%", y1: floor, y2: floor });
  return chart(`${title}. ${descriptions.join(" ")}`, floor, ticks, [axis, ...parts]);
}
