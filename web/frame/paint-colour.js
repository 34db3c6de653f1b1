// Reading, mixing, comparing and naming colours.

/** @typedef {number[]} Rgba Red, green and blue from 0 to 255, then alpha from 0 to 1. */

/** @type {Rgba} */
const CLEAR = [0, 0, 0, 0];
/** @type {Map<string, Rgba>} */
const parsedColours = new Map();
/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let colourCanvas;

/** @param {string} css A computed colour. */
function parseColour(css) {
  let colour = parsedColours.get(css);
  if (!colour) {
    const parts = /^rgba?\((.*)\)$/.exec(css)?.[1].split(",").map(Number);
    colour = parts ? [parts[0], parts[1], parts[2], parts[3] ?? 1] : colourByCanvas(css);
    if (parsedColours.size > 10000) parsedColours.clear();
    parsedColours.set(css, colour);
  }
  return colour;
}

/** @param {string} css Computed styles keep spaces such as oklch, which a canvas converts to sRGB. */
function colourByCanvas(css) {
  colourCanvas ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!colourCanvas || !CSS.supports("color", css)) return CLEAR;
  colourCanvas.clearRect(0, 0, 1, 1);
  colourCanvas.fillStyle = css;
  colourCanvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = colourCanvas.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, alpha / 255];
}

/** @type {(colour: Rgba, opacity: number) => Rgba} */
const faded = (colour, opacity) => [colour[0], colour[1], colour[2], colour[3] * opacity];

/** @type {(from: Rgba, to: Rgba, share: number) => Rgba} */
function mixColours(from, to, share) {
  const [first, second] = [from[3] * (1 - share), to[3] * share];
  const alpha = first + second;
  return alpha ? [...[0, 1, 2].map((at) => (from[at] * first + to[at] * second) / alpha), alpha] : CLEAR;
}

/** @type {(top: Rgba, below: Rgba) => Rgba} */
const colourOver = (top, below) => (top[3] === 1 ? top : mixColours(below, [top[0], top[1], top[2], 1], top[3]));

/** @type {(one: Rgba, other: Rgba) => number} */
const colourDistance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1], one[2] - other[2]);

/** @type {(one: Rgba, other: Rgba) => boolean} */
const lookAlike = (one, other) => colourDistance(one, other) < 8;

/** @param {Rgba} colour */
function luminance(colour) {
  const [red, green, blue] = colour.map((part) => (part <= 10 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @type {(one: Rgba, other: Rgba) => number} The WCAG ratio, from 1 to 21. */
function contrastRatio(one, other) {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

/** @param {Rgba} colour */
const hexOf = (colour) => `#${[0, 1, 2].map((at) => Math.round(colour[at]).toString(16).padStart(2, "0")).join("")}`;

/** @type {[number, string][]} Each name holds up to its angle. */
const HUES = [
  [15, "red"],
  [40, "orange"],
  [68, "yellow"],
  [168, "green"],
  [195, "teal"],
  [255, "blue"],
  [310, "purple"],
  [345, "pink"],
  [361, "red"],
];

/** @param {Rgba} colour */
function colourName([red, green, blue]) {
  const [most, least] = [Math.max(red, green, blue), Math.min(red, green, blue)];
  const lightness = (most + least) / 510;
  const shade = lightness < 0.28 ? "dark " : lightness > 0.72 ? "light " : "";
  if (most - least < 24) return lightness > 0.94 ? "white" : lightness < 0.15 ? "black" : `${shade}grey`;
  const hue = ((Math.atan2(Math.sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / Math.PI + 360) % 360;
  if (hue >= 15 && hue < 50 && most < 170) return `${shade}brown`;
  return shade + HUES.find(([limit]) => hue < limit)?.[1];
}

/** @param {Rgba} colour */
const spellColour = (colour) => `${colourName(colour)} ${hexOf(colour)}`;
