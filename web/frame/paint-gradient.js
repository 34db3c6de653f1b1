// The colour of a CSS background or mask at a point.

/**
 * With `stepped`, a gradient gives its nearest stop, so that a smooth one needs only a few symbols.
 * @typedef {(x: number, y: number, stepped?: boolean) => Rgba} Shader
 */
/** @typedef {{length: number, along: (x: number, y: number) => number}} GradientLine */

const COLOUR_FUNCTION = /^(rgba?|color|oklch|oklab|lab|lch)\(/;

/** @type {(setup: string, width: number, height: number) => GradientLine} */
function linearLine(setup, width, height) {
  const across = Number(setup.includes("right")) - Number(setup.includes("left"));
  const up = Number(setup.includes("top")) - Number(setup.includes("bottom"));
  let angle = setup.includes("deg") ? (Number.parseFloat(setup) * Math.PI) / 180 : Math.PI;
  if (across || up) angle = Math.atan2(across * height, up * width);
  const [sine, cosine] = [Math.sin(angle), Math.cos(angle)];
  const length = Math.abs(width * sine) + Math.abs(height * cosine);
  return { length, along: (x, y) => (x - width / 2) * sine - (y - height / 2) * cosine + length / 2 };
}

/** @type {(kind: string, setup: string, width: number, height: number) => GradientLine} */
function centredLine(kind, setup, width, height) {
  const [size, centre = "50% 50%"] = setup.split(/(?:^| )in /)[0].split(/ ?\bat /);
  const [midX, midY] = splitCss(centre, " ").map((part, at) => cssLength(part, at ? height : width));
  if (kind === "conic") {
    const start = cssLength(size, 360) % 360;
    return { length: 360, along: (x, y) => ((Math.atan2(x - midX, midY - y) * 180) / Math.PI - start + 720) % 360 };
  }
  const choose = size.includes("closest") ? Math.min : Math.max;
  const sides = [choose(midX, width - midX), choose(midY, height - midY)];
  let radii = splitCss(size, " ")
    .filter((part) => /\d/.test(part))
    .map((part, at) => cssLength(part, at ? height : width));
  if (!radii.length && size.includes("circle"))
    radii = [size.includes("side") ? choose(...sides) : Math.hypot(...sides)];
  if (!radii.length) radii = sides.map((side) => (size.includes("side") ? side : side * Math.SQRT2));
  const [across, down = across] = radii;
  return { length: across, along: (x, y) => Math.hypot(x - midX, ((y - midY) * across) / down) };
}

/** @type {(parts: string[], length: number) => {colour: Rgba, at: number}[]} */
function gradientStops(parts, length) {
  const stops = parts.flatMap((part) => {
    const [colour, ...places] = splitCss(part, " ");
    const offsets = places.length ? places.map((place) => cssLength(place, length)) : [Number.NaN];
    return offsets.map((at) => ({ colour: parseColour(colour), at }));
  });
  stops.forEach((stop, index) => {
    const previous = stops[index - 1]?.at;
    if (Number.isNaN(stop.at) && index > 0) {
      const next = stops.findIndex((later, at) => at > index && !Number.isNaN(later.at));
      const [end, steps] = next < 0 ? [length, stops.length - index] : [stops[next].at, next - index + 1];
      stop.at = previous + (end - previous) / steps;
    }
    stop.at = Math.max(stop.at || 0, previous ?? -Infinity);
  });
  return stops;
}

/** @type {(css: string, width: number, height: number) => Shader} */
function gradientShader(css, width, height) {
  const [, repeating, kind, inside] = /^(repeating-)?(linear|radial|conic)-gradient\((.*)\)$/.exec(css) ?? [];
  if (!kind) return () => CLEAR;
  const parts = splitCss(inside, ",").slice(0, 64);
  const setup = COLOUR_FUNCTION.test(parts[0]) ? "" : parts[0];
  const { length, along } =
    kind === "linear" ? linearLine(setup, width, height) : centredLine(kind, setup, width, height);
  const stops = gradientStops(
    parts.filter((part) => COLOUR_FUNCTION.test(part)),
    length,
  );
  if (!stops.length) return () => CLEAR;
  const [first, last] = [stops[0], stops[stops.length - 1]];
  const period = last.at - first.at;
  // Stripes finer than the grid would come out as noise, and the eye blends them too.
  if (repeating && kind !== "conic" && period < 20) {
    const blend = stops.reduce((sum, stop, count) => mixColours(sum, stop.colour, 1 / (count + 1)), CLEAR);
    return () => blend;
  }
  return (x, y, stepped) => {
    const at = repeating ? first.at + wrapped(along(x, y) - first.at, period) : along(x, y);
    const next = stops.findIndex((stop) => stop.at > at);
    if (next <= 0) return (next ? last : first).colour;
    const share = (at - stops[next - 1].at) / (stops[next].at - stops[next - 1].at);
    return mixColours(stops[next - 1].colour, stops[next].colour, stepped ? Math.round(share) : share);
  };
}

/** @type {(value: number, period: number) => number} */
const wrapped = (value, period) => value - Math.floor(value / period) * period;

/** @type {(style: CSSStyleDeclaration, property: "background" | "mask", plane: Plane) => Shader | undefined} */
function imageShader(style, property, { width, height }) {
  const images = style.getPropertyValue(`${property}-image`);
  if (!images.includes("gradient(")) return undefined;
  /** @type {(name: string, index: number) => string[]} */
  const setting = (name, index) => {
    const values = splitCss(style.getPropertyValue(`${property}-${name}`), ",");
    return splitCss(values[index % values.length] ?? "", " ");
  };
  const tiles = splitCss(images, ",")
    .slice(0, 16)
    .map((image, index) => {
      const [size, place, [repeat]] = ["size", "position", "repeat"].map((name) => setting(name, index));
      const [across, down] = [width, height].map((whole, at) => cssLength(size[at] ?? "", whole) || whole);
      const [left, top] = [width - across, height - down].map((room, at) => cssLength(place[at] ?? "", room));
      const shader = gradientShader(image, across, down);
      /** @type {Shader} */
      return (x, y, stepped) => {
        if ((x < left || x >= left + across) && /no-|-y/.test(repeat)) return CLEAR;
        if ((y < top || y >= top + down) && /no-|-x/.test(repeat)) return CLEAR;
        return shader(wrapped(x - left, across), wrapped(y - top, down), stepped);
      };
    });
  return (x, y, stepped) => tiles.reduceRight((below, tile) => colourOver(tile(x, y, stepped), below), CLEAR);
}
