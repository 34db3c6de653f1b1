// Walks the laid-out board and lists what it paints, back to front. The browser's own hit testing cannot do this job:
// it stops at the viewport, skips `pointer-events: none`, and takes too long for thousands of points.

const MOST_ELEMENTS = 6000;
/** The order of painting within a stacking context. A z-index sorts before these. */
const PHASE = { own: -Infinity, block: 0, inline: 1, outline: 2, positioned: 3 };

/** @typedef {{element: Element, bounds: Edges, holds: Region, scrolls?: boolean}} Clip */
/** @typedef {{opacity: number}} Fade An element whose contents are blended as one. */
/** @typedef {Mark & {element: Element, pseudo: string, clips: Clip[], fades: Fade[], order: number}} Layer */
/** @typedef {{z: number, phase: number, content: Layer | Stack}[]} Stack */
/**
 * What an element hands down to its children.
 * @typedef {object} Setting
 * @property {Stack} context Where positioned boxes go.
 * @property {Stack} flow Where the rest go.
 * @property {Clip[]} clips
 * @property {Clip[]} absoluteClips
 * @property {Clip[]} fixedClips
 * @property {Fade[]} fades
 * @property {DOMMatrix} matrix
 * @property {boolean} arranges Whether its children are flex or grid items.
 * @property {{element: Element, bounds: Edges}} [container] The nearest visible box that text should stay in.
 */
/** @typedef {{source: Text | Pseudo, style: CSSStyleDeclaration, layer: Layer, container: Setting["container"]}} Writing */

class Survey {
  /** @type {Writing[]} */
  writings = [];
  /** @type {Set<Element>} */
  visited = new Set();
  /** @type {Map<Element, Element>} */
  copies = new Map();
  /** @type {Map<Element, Record<string, Pseudo>>} */
  pseudos = new Map();
  complete = true;

  /**
   * @param {HTMLElement} board
   * @param {Map<Element, Element>} copies
   * @param {number} deadline
   */
  constructor(board, copies, deadline) {
    const { found, complete } = measurePseudoElements(board);
    Object.assign(this, { pseudos: found, complete, copies });
    this.copied = new Set(copies.values());
    this.deadline = deadline;
    /** @type {Stack} */
    const root = [];
    const unclipped = { clips: [], absoluteClips: [], fixedClips: [] };
    this.visit(document.body, {
      context: root,
      flow: root,
      ...unclipped,
      fades: [],
      matrix: new DOMMatrix(),
      arranges: false,
    });
    this.layers = flattenedStack(root);
    for (const [order, layer] of this.layers.entries()) layer.order = order;
  }

  /** @type {(element: Element, outer: Setting, owner?: Element) => void} The owner of a copy is its `<use>`. */
  visit(element, outer, owner) {
    if (this.visited.size >= MOST_ELEMENTS || performance.now() > this.deadline) {
      this.complete = false;
      return;
    }
    this.visited.add(element);
    if (element.matches("script, defs, symbol, clipPath, mask, pattern, marker, title, desc")) return;
    const style = getComputedStyle(element);
    if (style.display === "none") return;
    let inner = outer;
    if (element instanceof SVGElement && element.ownerSVGElement) inner = this.enterSvg(element, style, outer, owner);
    else if (style.display !== "contents")
      inner = this.enterBox(element, "", style, [...element.getClientRects()], outer);
    const copy = this.copies.get(element);
    if (copy) this.visit(copy, inner, element);
    this.visitPseudo(element, "::before", inner);
    const folded = element instanceof HTMLDetailsElement && !element.open;
    for (const child of folded ? element.querySelectorAll(":scope > summary") : element.childNodes) {
      if (child instanceof Text && child.data.trim()) this.addWriting(child, owner ?? element, "", style, inner);
      else if (child instanceof Element && !this.copied.has(child)) this.visit(child, inner, owner);
    }
    this.visitPseudo(element, "::after", inner);
  }

  /** @type {(host: Element, which: string, outer: Setting) => void} */
  visitPseudo(host, which, outer) {
    const pseudo = this.pseudos.get(host)?.[which];
    if (!pseudo) return;
    const inner = this.enterBox(host, which, pseudo.style, [pseudo.bounds], outer);
    if (generatedText(pseudo.style.content).trim()) this.addWriting(pseudo, host, which, pseudo.style, inner);
  }

  /** @type {(source: Text | Pseudo, element: Element, pseudo: string, style: CSSStyleDeclaration, at: Setting) => void} */
  addWriting(source, element, pseudo, style, at) {
    if (style.visibility !== "visible") return;
    const bounds = source instanceof Text ? rangeOver(source).getBoundingClientRect() : source.bounds;
    const [layer] = addLayers([{ kind: "text", bounds, shade: () => CLEAR }], element, pseudo, at, PHASE.inline);
    this.writings.push({ source, style, layer, container: at.container });
  }

  /** @type {(element: SVGElement, style: CSSStyleDeclaration, outer: Setting, owner?: Element) => Setting} */
  enterSvg(element, style, outer, owner) {
    const inner = { ...outer, fades: withFade(outer.fades, style), container: undefined };
    if (!(element instanceof SVGGraphicsElement)) return inner;
    for (const css of [style.clipPath, style.maskImage]) {
      const holds = css.startsWith("url(") && svgStencil(element, css);
      if (holds) inner.clips = [...inner.clips, { element, bounds: element.getBoundingClientRect(), holds }];
    }
    if (element instanceof SVGGeometryElement && style.visibility === "visible") {
      addLayers(svgMarks(element, style), owner ?? element, "", inner, PHASE.inline);
    } else if (element instanceof SVGTextElement && style.visibility === "visible" && style.pointerEvents !== "none") {
      const bounds = element.getBoundingClientRect();
      addLayers(
        [{ kind: "fill", bounds, shade: () => CLEAR, catches: () => true }],
        owner ?? element,
        "",
        inner,
        PHASE.inline,
      );
    }
    return inner;
  }

  /** @type {(element: Element, pseudo: string, style: CSSStyleDeclaration, boxes: Edges[], outer: Setting) => Setting} */
  enterBox(element, pseudo, style, boxes, outer) {
    const { position, display } = style;
    const inline = display === "inline" && element instanceof HTMLElement;
    const matrix = inline ? outer.matrix : turnedMatrix(style, outer.matrix);
    const transformed = matrix !== outer.matrix || style.translate !== "none" || style.filter !== "none";
    const { phase, ...stacks } = stacksFor(style, outer, transformed);
    const clips = position === "fixed" ? outer.fixedClips : position === "absolute" ? outer.absoluteClips : outer.clips;
    const inner = {
      ...outer,
      ...stacks,
      clips,
      matrix,
      fades: withFade(outer.fades, style),
      arranges: /flex|grid/.test(display),
    };
    if (style.backfaceVisibility === "hidden" && matrix.m33 < 0) inner.fades = [...inner.fades, { opacity: 0 }];
    if (position === "absolute" || position === "fixed") inner.container = undefined;
    const planes = boxes
      .slice(0, 100)
      .map((box) => planeOf(box, matrix, () => (inline ? sizeOf(box) : layoutSize(style))));
    if (!planes.length) return inner;
    for (const clip of shapeClips(element, style, planes[0])) {
      for (const name of /** @type {const} */ (["clips", "absoluteClips", "fixedClips"]))
        inner[name] = [...inner[name], clip];
    }
    const isPage = element === document.body;
    for (const plane of style.visibility === "visible" ? planes : []) {
      const radii = cornerRadii(style, plane);
      const edges = [...shadowMarks(style, plane, radii), ...borderMarks(style, plane, radii)];
      const isGauge = element instanceof HTMLProgressElement || element instanceof HTMLMeterElement;
      const fills = isGauge ? gaugeMarks(element, style, plane.bounds) : [backgroundMark(style, plane, radii)];
      // The body's own colour is the canvas, which lies under everything.
      if (!isPage || fills[0].kind === "gradient")
        addLayers([...fills, ...edges], element, pseudo, inner, isPage ? PHASE.own : phase);
      addLayers(outlineMarks(style, plane, radii), element, pseudo, inner, PHASE.outline);
      const seen = edges.length || fills[0].kind === "gradient" || parseColour(style.backgroundColor)[3];
      if (seen && !inline && !isPage) inner.container = { element, bounds: plane.bounds };
    }
    if (!inline && !isPage && style.overflow !== "visible")
      inner.clips = [...inner.clips, overflowClip(element, style, planes[0])];
    if (transformed) inner.fixedClips = inner.clips;
    if (transformed || position !== "static") inner.absoluteClips = inner.clips;
    return inner;
  }
}

/** @type {(marks: Mark[], element: Element, pseudo: string, at: Setting, phase: number) => Layer[]} */
function addLayers(marks, element, pseudo, { flow, clips, fades }, phase) {
  const layers = marks.map((mark) => ({ ...mark, element, pseudo, clips, fades, order: 0 }));
  for (const content of layers) flow.push({ z: phase === PHASE.own ? -Infinity : 0, phase, content });
  return layers;
}

/** @type {(stack: Stack) => Layer[]} */
function flattenedStack(stack) {
  stack.sort((one, other) => one.z - other.z || one.phase - other.phase || 0);
  return stack.flatMap(({ content }) => (Array.isArray(content) ? flattenedStack(content) : content));
}

/** @type {(style: CSSStyleDeclaration, outer: Setting, transformed: boolean) => {context: Stack, flow: Stack, phase: number}} */
function stacksFor(style, { context, flow, arranges }, transformed) {
  const { position, display, zIndex } = style;
  const raised = zIndex !== "auto" && (position !== "static" || arranges);
  const effects =
    style.opacity !== "1" || style.clipPath !== "none" || style.maskImage !== "none" || style.isolation === "isolate";
  const isolated = raised || transformed || effects || position === "fixed" || position === "sticky";
  /** @type {Stack} */
  const own = [];
  if (isolated || position !== "static")
    context.push({ z: raised ? Number(zIndex) : 0, phase: PHASE.positioned, content: own });
  else if (arranges || display.startsWith("inline-") || style.float !== "none")
    flow.push({ z: 0, phase: PHASE.inline, content: own });
  else return { context, flow, phase: display === "inline" ? PHASE.inline : PHASE.block };
  return { context: isolated ? own : context, flow: own, phase: PHASE.own };
}

/** @type {(fades: Fade[], style: CSSStyleDeclaration) => Fade[]} */
const withFade = (fades, { opacity }) => (opacity === "1" ? fades : [...fades, { opacity: Number(opacity) }]);

/** @type {(style: CSSStyleDeclaration) => [number, number]} The border box, before transforms. */
function layoutSize(style) {
  /** @type {(size: string, sides: string[]) => number} */
  const total = (size, sides) => {
    const extras =
      style.boxSizing === "border-box" ? [] : sides.flatMap((side) => [`padding-${side}`, `border-${side}-width`]);
    return [size, ...extras].reduce((sum, name) => sum + cssLength(style.getPropertyValue(name), 0), 0);
  };
  return [total("width", ["left", "right"]), total("height", ["top", "bottom"])];
}

/** @type {(element: Element, style: CSSStyleDeclaration, plane: Plane) => Clip} */
function overflowClip(element, style, plane) {
  const inside = roundedRegion(plane, cornerRadii(style, plane));
  const [openX, openY] = [style.overflowX === "visible", style.overflowY === "visible"];
  /** @type {Region} */
  const holds = (x, y) => {
    const [across, down] = plane.toLocal(x, y);
    return inside(openX ? plane.width / 2 : across, openY ? plane.height / 2 : down);
  };
  return { element, bounds: plane.bounds, holds, scrolls: /auto|scroll/.test(style.overflow) };
}

/** @type {(element: Element, style: CSSStyleDeclaration, plane: Plane) => Clip[]} */
function shapeClips(element, style, plane) {
  const mask = imageShader(style, "mask", plane);
  /** @type {(Region | undefined)[]} */
  const regions = [clipPathRegion(style.clipPath, plane), mask && ((x, y) => mask(x, y)[3] > 0.3)];
  return regions
    .filter((region) => region !== undefined)
    .map((region) => ({ element, bounds: plane.bounds, holds: (x, y) => region(...plane.toLocal(x, y)) }));
}
