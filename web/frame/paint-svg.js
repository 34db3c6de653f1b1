// What inline SVG paints.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const MOST_SVG_COPIES = 3000;
const INHERITED_BY_USE = [
  "color",
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-opacity",
  "stroke-width",
  "stroke-linecap",
  "pointer-events",
  "visibility",
  "font-size",
  "text-anchor",
];

/** @param {string} css Such as `url("#glow")`. */
const referencedBy = (css) => document.getElementById(/^url\("?#(.*?)"?\)/.exec(css)?.[1] ?? "");

/** @param {string} css A fill or a stroke. A gradient gives the blend of its stops, and a pattern a tint. */
function svgColour(css) {
  if (!css.startsWith("url(")) return css === "none" ? CLEAR : parseColour(css);
  const server = referencedBy(css);
  return [...(server?.children ?? [])].slice(0, 16).reduce((blend, child, count) => {
    const style = getComputedStyle(child);
    const colour =
      child instanceof SVGStopElement
        ? faded(parseColour(style.stopColor), Number(style.stopOpacity))
        : faded(parseColour(style.fill), 0.5);
    return mixColours(blend, colour, 1 / (count + 1));
  }, CLEAR);
}

/** @type {(element: SVGGraphicsElement) => (x: number, y: number) => DOMPoint} */
function svgLocator(element) {
  const { a, b, c, d, e, f } = svgMatrix(element).inverse();
  return (x, y) => new DOMPoint(a * x + c * y + e, b * x + d * y + f);
}

/** @param {SVGGraphicsElement} element */
const svgMatrix = (element) => DOMMatrix.fromMatrix(element.getScreenCTM() ?? undefined);

/** @type {(shape: SVGGeometryElement, style: CSSStyleDeclaration) => Mark[]} */
function svgMarks(shape, style) {
  const matrix = svgMatrix(shape);
  const scale = Math.sqrt(Math.abs(matrix.a * matrix.d - matrix.b * matrix.c));
  if (!scale) return [];
  const locate = svgLocator(shape);
  const bounds = shape.getBoundingClientRect();
  const events = style.pointerEvents.toLowerCase();
  /** @type {(part: "fill" | "stroke", inside: Region) => Pick<Mark, "shade" | "catches">} */
  const painted = (part, inside) => {
    const colour = faded(svgColour(style[part]), Number(style[`${part}Opacity`]));
    const byPaint = /auto|painted/.test(events) && style[part] !== "none";
    const clickable = byPaint || events.endsWith(part) || /^(all|visible|bounding-box)$/.test(events);
    return { shade: (x, y) => (colour[3] && inside(x, y) ? colour : CLEAR), catches: clickable ? inside : undefined };
  };
  /** @type {Mark} */
  const fill = {
    kind: style.fill.startsWith("url(") ? "gradient" : "fill",
    bounds,
    piece: !(shape instanceof SVGRectElement) && svgColour(style.fill)[3] === 1 && style.filter === "none",
    ...painted("fill", (x, y) => shape.isPointInFill(locate(x, y))),
  };
  const thickness = Number.parseFloat(style.strokeWidth) * (style.vectorEffect === "none" ? scale : 1);
  if (style.stroke === "none" || !thickness) return [fill];
  /** @returns {Generator<[number, number]>} One at a time, because each point of a long path is slow to find. */
  function* trace() {
    const total = shape.getTotalLength();
    if (!total) return;
    const steps = Math.min(Math.ceil((total * scale) / TRACE_STEP) + 1, LONGEST_TRACE);
    for (let step = 0.5; step < steps; step++) {
      const { x, y } = matrix.transformPoint(shape.getPointAtLength((total * step) / steps));
      yield [x, y];
    }
  }
  const stroke = painted("stroke", (x, y) => shape.isPointInStroke(locate(x, y)));
  return [fill, { kind: "stroke", bounds: grownBox(bounds, thickness / 2), piece: true, thickness, trace, ...stroke }];
}

/** @type {(element: SVGGraphicsElement, css: string) => Region | undefined} What a clipPath or a mask lets through. */
function svgStencil(element, css) {
  const stencil = referencedBy(css);
  if (!stencil || stencil.matches("[clipPathUnits^=object], [maskContentUnits^=object]")) return undefined;
  const locate = svgLocator(element);
  const parts = [...stencil.querySelectorAll("*")].filter((part) => part instanceof SVGGeometryElement).slice(0, 400);
  const open = parts.map(
    (part) => stencil instanceof SVGClipPathElement || luminance(svgColour(getComputedStyle(part).fill)) > 0.2,
  );
  if (!parts.length) return undefined;
  return (x, y) => {
    const point = locate(x, y);
    return open[parts.findLastIndex((part) => part.isPointInFill(point))] ?? false;
  };
}

/**
 * What a `<use>` draws is closed to scripts, so a copy that can be measured is put beside it. The caller removes it.
 * @param {HTMLElement} board
 */
function copyUsedShapes(board) {
  /** @type {Map<Element, Element>} */
  const copies = new Map();
  let room = MOST_SVG_COPIES;
  for (const use of board.querySelectorAll("use")) {
    const target = document.getElementById(use.href.baseVal.slice(1));
    if (!target || target.contains(use)) continue;
    room -= 1 + target.getElementsByTagName("*").length;
    if (room < 0) break;
    const style = getComputedStyle(use);
    const copy = document.createElementNS(SVG_NAMESPACE, "g");
    for (const name of INHERITED_BY_USE) copy.style.setProperty(name, style.getPropertyValue(name));
    const outer = use.parentNode instanceof SVGGraphicsElement ? svgMatrix(use.parentNode) : new DOMMatrix();
    const place = outer.inverse().multiply(svgMatrix(use)).translate(use.x.baseVal.value, use.y.baseVal.value);
    if (!Number.isFinite(place.a)) continue;
    copy.setAttribute("transform", place.toString());
    copy.append(target instanceof SVGSymbolElement ? symbolAsViewport(target, use) : target.cloneNode(true));
    copies.set(use, copy);
  }
  for (const [use, copy] of copies) use.parentNode?.append(copy);
  return copies;
}

/** @type {(symbol: SVGSymbolElement, use: SVGUseElement) => SVGSVGElement} */
function symbolAsViewport(symbol, use) {
  const viewport = document.createElementNS(SVG_NAMESPACE, "svg");
  for (const { name, value } of symbol.attributes) if (name !== "id") viewport.setAttributeNS(null, name, value);
  for (const name of ["width", "height"]) {
    const size = use.getAttribute(name) ?? symbol.getAttribute(name) ?? "100%";
    viewport.setAttribute(name, size);
  }
  viewport.append(...[...symbol.children].map((child) => child.cloneNode(true)));
  return viewport;
}
