// Boxes, transforms, rounded corners and clip paths.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Edges */
/** @typedef {(x: number, y: number) => boolean} Region */
/**
 * An element's own coordinates, from its top left corner before any transform.
 * @typedef {object} Plane
 * @property {number} width
 * @property {number} height
 * @property {Edges} bounds On the board.
 * @property {(x: number, y: number) => [number, number]} toLocal
 * @property {(x: number, y: number) => [number, number]} toBoard
 */

/** @type {(box: Edges, x: number, y: number) => boolean} */
const boxHolds = (box, x, y) => x >= box.left && x < box.right && y >= box.top && y < box.bottom;

/** @type {(box: Edges) => [number, number]} */
const centreOf = (box) => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];

/** @type {(box: Edges) => [number, number]} */
const sizeOf = (box) => [box.right - box.left, box.bottom - box.top];

/** @type {(box: Edges, by: number) => Edges} */
const grownBox = (box, by) => ({
  left: box.left - by,
  top: box.top - by,
  right: box.right + by,
  bottom: box.bottom + by,
});

/** @type {(one: Edges, other: Edges) => Edges} Empty boxes come out with a size of zero or less. */
const sharedBox = (one, other) => ({
  left: Math.max(one.left, other.left),
  top: Math.max(one.top, other.top),
  right: Math.min(one.right, other.right),
  bottom: Math.min(one.bottom, other.bottom),
});

/** @type {(one: Edges, other: Edges) => Edges} */
const joinedBox = (one, other) => ({
  left: Math.min(one.left, other.left),
  top: Math.min(one.top, other.top),
  right: Math.max(one.right, other.right),
  bottom: Math.max(one.bottom, other.bottom),
});

/** @type {(value: number, least: number, most: number) => number} */
const clamped = (value, least, most) => Math.max(least, Math.min(most, value));

/** @param {Edges} box */
const reportedBox = (box) =>
  [box.left, box.top, ...sizeOf(box)].map((value) => Math.round(clamped(value, -1e6, 1e6)) || 0);

/** @type {(box: Edges) => [number, number][]} Points spread over a box, from the centre outwards. */
function pointsOver(box) {
  const [width, height] = sizeOf(box);
  const shares = [0.5, 0.27, 0.73, 0.07, 0.93];
  return shares.flatMap((down) =>
    shares.map((across) => /** @type {[number, number]} */ ([box.left + width * across, box.top + height * down])),
  );
}

/** @type {(css: string, separator: string) => string[]} Splits outside brackets. */
function splitCss(css, separator) {
  const parts = [""];
  let depth = 0;
  for (const letter of css) {
    depth += Number(letter === "(") - Number(letter === ")");
    if (letter === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += letter;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** @type {(css: string, whole: number) => number} A computed length, angle, percentage or calc() sum of them. */
function cssLength(css, whole) {
  let total = 0;
  for (const [, minus, amount, percent] of css.matchAll(/(- )?(-?[\d.]+(?:e[+-]?\d+)?)(%?)/g)) {
    total += (minus ? -1 : 1) * Number(amount) * (percent ? whole / 100 : 1);
  }
  return total;
}

/** @type {(style: CSSStyleDeclaration, outer: DOMMatrix) => DOMMatrix} Only its turn and scale are ever used. */
function turnedMatrix(style, outer) {
  const steps = [];
  if (style.rotate !== "none") {
    const parts = style.rotate.split(" ");
    const angle = parts.pop();
    steps.push(parts.length === 3 ? `rotate3d(${parts},${angle})` : `rotate${parts[0] ?? ""}(${angle})`);
  }
  if (style.scale !== "none") steps.push(`scale(${style.scale.split(" ").slice(0, 2)})`);
  if (style.transform !== "none") steps.push(style.transform);
  if (Number(style.zoom || 1) !== 1) steps.push(`scale(${style.zoom})`);
  // A box that is not laid out keeps percentages in its transform, which no matrix can hold.
  return steps.length && !style.transform.includes("%") ? outer.multiply(new DOMMatrix(steps.join(" "))) : outer;
}

/** @type {(bounds: Edges, matrix: DOMMatrix, ownSize: () => [number, number]) => Plane} */
function planeOf(bounds, { a, b, c, d }, ownSize) {
  const [width, height] = a === 1 && d === 1 && !b && !c ? sizeOf(bounds) : ownSize();
  const [midX, midY] = centreOf(bounds);
  const determinant = a * d - b * c;
  return {
    width,
    height,
    bounds,
    toLocal: (x, y) => [
      (d * (x - midX) - c * (y - midY)) / determinant + width / 2,
      (a * (y - midY) - b * (x - midX)) / determinant + height / 2,
    ],
    toBoard: (x, y) => [
      midX + a * (x - width / 2) + c * (y - height / 2),
      midY + b * (x - width / 2) + d * (y - height / 2),
    ],
  };
}

/** @type {(style: CSSStyleDeclaration, plane: Plane) => number[][]} Clockwise from the top left, as [across, down]. */
function cornerRadii(style, { width, height }) {
  if (style.borderRadius === "0px") return [];
  const corners = [
    style.borderTopLeftRadius,
    style.borderTopRightRadius,
    style.borderBottomRightRadius,
    style.borderBottomLeftRadius,
  ];
  const radii = corners.map((corner) => {
    const [across, down = across] = splitCss(corner, " ");
    return [cssLength(across, width), cssLength(down, height)];
  });
  const [first, second, third, fourth] = radii;
  const excess = Math.max(
    1,
    Math.max(first[0] + second[0], third[0] + fourth[0]) / width,
    Math.max(first[1] + fourth[1], second[1] + third[1]) / height,
  );
  return radii.map((radius) => radius.map((length) => length / excess));
}

/** @type {(plane: Plane, radii: number[][], grow?: number) => Region} In the plane's own coordinates. */
function roundedRegion({ width, height }, radii, grow = 0) {
  return (x, y) => {
    if (!(x >= -grow && y >= -grow && x < width + grow && y < height + grow)) return false;
    return radii.every(([across, down], corner) => {
      const pastX = across - (corner === 0 || corner === 3 ? x : width - x);
      const pastY = down - (corner < 2 ? y : height - y);
      return !across || pastX <= 0 || pastY <= 0 || Math.hypot(pastX / (across + grow), pastY / (down + grow)) <= 1;
    });
  };
}

/** @type {(css: string, plane: Plane) => Region | undefined} In the plane's own coordinates. */
function clipPathRegion(css, { width, height }) {
  const [, shape, inside] = /^(polygon|circle|ellipse|inset)\((.*)\)/.exec(css) ?? [];
  if (!shape) return undefined;
  /** @param {string} pair */
  const point = (pair) => splitCss(pair, " ").map((part, at) => cssLength(part, at ? height : width));
  if (shape === "polygon") {
    const corners = splitCss(inside, ",")
      .map(point)
      .filter((corner) => corner.length === 2);
    return (x, y) =>
      corners.reduce((within, [x1, y1], at) => {
        const [x2, y2] = corners[(at + 1) % corners.length];
        return within !== (y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1));
      }, false);
  }
  if (shape === "inset") {
    const [top, right = top, bottom = top, left = right] = splitCss(inside.split(" round")[0], " ");
    const [[x1, y1], [x2, y2]] = [point(`${left} ${top}`), point(`${right} ${bottom}`)];
    return (x, y) => x >= x1 && y >= y1 && x < width - x2 && y < height - y2;
  }
  const [size, centre = "50% 50%"] = inside.split(/ ?at /);
  const [midX, midY] = point(centre);
  const round = /\d/.test(size) ? cssLength(size, Math.hypot(width, height) / Math.SQRT2) : Math.min(width, height) / 2;
  const [across, down = across] = shape === "circle" ? [round] : point(/\d/.test(size) ? size : "50% 50%");
  return (x, y) => Math.hypot((x - midX) / across, (y - midY) / down) <= 1;
}
