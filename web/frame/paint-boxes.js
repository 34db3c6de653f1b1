// What an HTML box paints: its background, its border and the rings around it.

/**
 * One thing painted, in board coordinates.
 * @typedef {object} Mark
 * @property {"fill" | "gradient" | "stroke" | "text"} kind
 * @property {Edges} bounds
 * @property {Shader} shade Clear outside the mark.
 * @property {Region} [catches] Where it takes a click.
 * @property {boolean} [piece] Shaped like something that is meant to stand out from its background.
 * @property {number} [thickness] Of a stroke.
 * @property {() => Iterable<[number, number]>} [trace] Points along a stroke, in order.
 */

const TRACE_STEP = 4;
const LONGEST_TRACE = 1200;

/** @type {(style: CSSStyleDeclaration, plane: Plane, radii: number[][]) => Mark} */
function backgroundMark(style, plane, radii) {
  const inside = roundedRegion(plane, radii);
  const onText = style.backgroundClip === "text";
  const colour = onText ? CLEAR : parseColour(style.backgroundColor);
  const image = onText ? undefined : imageShader(style, "background", plane);
  // The shine on a small round piece would split its few cells between symbols, so it takes its middle colour.
  const middle =
    radii.length && Math.max(plane.width, plane.height) < SMALL_SHAPE && image?.(plane.width / 2, plane.height / 2);
  return {
    kind: image ? "gradient" : "fill",
    bounds: plane.bounds,
    piece: colour[3] === 1 && radii[0]?.[0] >= plane.width / 4 && style.boxShadow === "none",
    catches: style.pointerEvents === "none" ? undefined : (x, y) => inside(...plane.toLocal(x, y)),
    shade: (x, y, stepped) => {
      if (!image && !colour[3]) return CLEAR;
      const [across, down] = plane.toLocal(x, y);
      if (!inside(across, down)) return CLEAR;
      const top = image?.(across, down, stepped) ?? CLEAR;
      return colourOver(stepped && middle && middle[3] === 1 && top[3] === 1 ? middle : top, colour);
    },
  };
}

/** @type {(plane: Plane, radii: number[][], grow: number) => [number, number][]} Once round a rounded box. */
function traceAround(plane, radii, grow) {
  const { width, height } = plane;
  const corners = [0, 1, 2, 3, 0].flatMap((corner) => {
    const [across, down] = radii[corner] ?? [0, 0];
    const [midX, midY] = [corner === 0 || corner === 3 ? across : width - across, corner < 2 ? down : height - down];
    return [0, 0.25, 0.5, 0.75, 1].map((share) => {
      const angle = ((corner + 2 + share) * Math.PI) / 2;
      const [cosine, sine] = [Math.cos(angle), Math.sin(angle)];
      if (across + grow > 0 && across) return [midX + (across + grow) * cosine, midY + (down + grow) * sine];
      return [corner === 0 || corner === 3 ? -grow : width + grow, corner < 2 ? -grow : height + grow];
    });
  });
  return corners.slice(1).flatMap(([x2, y2], at) => {
    const [x1, y1] = corners[at];
    const length = Math.min(Math.ceil(Math.hypot(x2 - x1, y2 - y1) / TRACE_STEP), LONGEST_TRACE / 4);
    return Array.from({ length }, (_, step) =>
      plane.toBoard(x1 + ((x2 - x1) * step) / length, y1 + ((y2 - y1) * step) / length),
    );
  });
}

/** @type {(style: CSSStyleDeclaration, plane: Plane, radii: number[][]) => Mark[]} */
function borderMarks(style, plane, radii) {
  if (style.borderWidth === "0px") return [];
  const sides = ["top", "right", "bottom", "left"];
  const widths = sides.map((side) => Number.parseFloat(style.getPropertyValue(`border-${side}-width`)));
  const colours = sides.map((side) => parseColour(style.getPropertyValue(`border-${side}-color`)));
  const thickness = Math.min(...widths.filter(Boolean));
  if (!Number.isFinite(thickness)) return [];
  const [outer, inner] = [roundedRegion(plane, radii), roundedRegion(plane, radii, -thickness)];
  /** @type {Shader} The side is the one that the point is least far through, which also draws CSS triangles. */
  const shade = (x, y) => {
    const [across, down] = plane.toLocal(x, y);
    if (!outer(across, down)) return CLEAR;
    const depths = [down, plane.width - across, plane.height - down, across].map((depth, at) => depth / widths[at]);
    const least = Math.min(...depths);
    return least < 1 || (!inner(across, down) && widths.every(Boolean)) ? colours[depths.indexOf(least)] : CLEAR;
  };
  return [
    { kind: "stroke", bounds: plane.bounds, shade, thickness, trace: () => traceAround(plane, radii, -thickness / 2) },
  ];
}

/** @type {(plane: Plane, radii: number[][], colour: Rgba, from: number, thickness: number) => Mark} */
function ringMark(plane, radii, colour, from, thickness) {
  const [inner, outer] = [roundedRegion(plane, radii, from), roundedRegion(plane, radii, from + thickness)];
  return {
    kind: "stroke",
    bounds: grownBox(plane.bounds, Math.max(0, from + thickness)),
    thickness,
    shade: (x, y) => (outer(...plane.toLocal(x, y)) && !inner(...plane.toLocal(x, y)) ? colour : CLEAR),
    trace: () => traceAround(plane, radii, from + thickness / 2),
  };
}

/** @type {(style: CSSStyleDeclaration, plane: Plane, radii: number[][]) => Mark[]} Shadows that are drawn as rings. */
function shadowMarks(style, plane, radii) {
  if (style.boxShadow === "none") return [];
  return splitCss(style.boxShadow, ",")
    .slice(0, 4)
    .reverse()
    .flatMap((shadow) => {
      const [colour, x, y, blur, spread, inset] = splitCss(shadow, " ");
      const thickness = Number.parseFloat(spread);
      if (!(thickness > 0) || [x, y, blur].some((length) => length !== "0px")) return [];
      return [ringMark(plane, radii, parseColour(colour), inset ? -thickness : 0, thickness)];
    });
}

/** @type {(style: CSSStyleDeclaration, plane: Plane, radii: number[][]) => Mark[]} */
function outlineMarks(style, plane, radii) {
  if (style.outlineStyle === "none") return [];
  const [offset, thickness] = [style.outlineOffset, style.outlineWidth].map(Number.parseFloat);
  return thickness ? [ringMark(plane, radii, parseColour(style.outlineColor), offset, thickness)] : [];
}

/** @type {(element: HTMLProgressElement | HTMLMeterElement, style: CSSStyleDeclaration, bounds: Edges) => Mark[]} */
function gaugeMarks(element, style, bounds) {
  const least = "min" in element ? element.min : 0;
  const share = (element.value - least) / (element.max - least) || 0;
  // The browser draws these itself and tells nobody its colours, so these stand for its defaults.
  const usual = element instanceof HTMLMeterElement ? [16, 124, 16, 1] : [0, 117, 255, 1];
  const colour = style.accentColor === "auto" ? usual : parseColour(style.accentColor);
  const filled = { ...grownBox(bounds, 0), right: bounds.left + sizeOf(bounds)[0] * share };
  return [
    { kind: "fill", bounds, shade: () => [128, 128, 128, 0.2] },
    { kind: "fill", bounds: filled, shade: () => colour },
  ];
}
