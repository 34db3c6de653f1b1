// Turns the board on screen into the next one. The elements that both have are kept, with their focus, their scroll
// position and their CSS transitions. All their attributes and text come from the next board.

const GLIDE = { duration: 350, easing: "ease-in-out" };

/** @type {WeakMap<Element, boolean>} Whether the game's markup last had this `<details>` open. */
const writtenOpen = new WeakMap();
/** @type {Animation[]} */
let glides = [];

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/** @param {Node} node A control is never kept as another, or Enter would play a move that was not chosen. */
function kindOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const ids = ["data-key", "data-action", "data-pick", "data-after"].map((name) => node.getAttribute(name));
  return JSON.stringify([node.namespaceURI, node.nodeName, ...ids]);
}

/** @param {Element} root A key that is used twice names nothing. */
function keyedIn(root) {
  const groups = Map.groupBy(root.querySelectorAll("[data-key]"), keyOf);
  return new Map([...groups].flatMap(([key, [first, second]]) => (second ? [] : [[key, first]])));
}

/**
 * For each of the next nodes, the present one to keep as it, if there is one.
 * @param {Node[]} present
 * @param {Node[]} next
 * @param {Map<string | null, Element>} keyed Those of the whole board that have not been kept yet.
 */
function partnersAmong(present, next, keyed) {
  /** @type {(Node | undefined)[]} */
  const partners = next.map((node) => {
    const same = keyed.get(keyOf(node));
    return same && kindOf(same) === kindOf(node) && keyed.delete(keyOf(node)) ? same : undefined;
  });
  /** @type {((node: Node, place: number) => unknown)[]} From the surest sign of being the same node to the least sure. */
  const signs = [(node) => node instanceof Element && node.getAttribute("class"), () => ""];
  if (present.length === next.length) signs.unshift((_, place) => place);
  for (const sign of signs) {
    const taken = new Set(partners);
    const free = [...present.entries()].filter(([, node]) => keyOf(node) === null && !taken.has(node));
    const groups = Map.groupBy(free.reverse(), ([place, node]) => kindOf(node) + sign(node, place));
    next.forEach((node, place) => {
      partners[place] ??= groups.get(kindOf(node) + sign(node, place))?.pop()?.[1];
    });
  }
  return partners;
}

/** @type {(kept: Element, next: Element) => void} */
function copyAttributes(kept, next) {
  if (kept instanceof HTMLDetailsElement) {
    // The person's choice stands until the game changes its own.
    const open = next.hasAttribute("open");
    if (writtenOpen.get(kept) === open) next.toggleAttribute("open", kept.open);
    writtenOpen.set(kept, open);
  }
  for (const name of kept.getAttributeNames()) if (!next.hasAttribute(name)) kept.removeAttribute(name);
  for (const attribute of next.attributes) {
    // A copy of the node, since `setAttribute` refuses some names that the parser accepts.
    if (kept.getAttribute(attribute.name) !== attribute.value)
      kept.setAttributeNode(/** @type {Attr} */ (attribute.cloneNode()));
  }
}

/** @type {(kept: Element, next: Element, keyed: Map<string | null, Element>) => void} */
function morphChildren(kept, next, keyed) {
  const [present, wanted] = [[...kept.childNodes], [...next.childNodes]];
  const nodes = partnersAmong(present, wanted, keyed).map((node, place) => node ?? wanted[place].cloneNode());
  const staying = new Set(nodes);
  for (const node of present) if (!staying.has(node)) node.remove();
  let following = kept.firstChild;
  for (const node of nodes) {
    if (node === following) following = following.nextSibling;
    else kept.insertBefore(node, following);
  }
  nodes.forEach((node, place) => {
    const model = wanted[place];
    if (node instanceof Element && model instanceof Element) {
      copyAttributes(node, model);
      morphChildren(node, model, keyed);
    } else if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
  });
}

/** @type {(board: HTMLElement, html: string) => void} */
function morph(board, html) {
  const next = document.createElement("div");
  next.innerHTML = html;
  morphChildren(board, next, keyedIn(board));
}

/** @param {HTMLElement} board By key, each element that is on show, and its centre. */
function placesOn(board) {
  const shown = [...keyedIn(board)].filter(([, element]) => element.checkVisibility?.());
  return new Map(
    shown.map(([key, element]) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return [key, { element, x: x + width / 2, y: y + height / 2 }];
    }),
  );
}

/**
 * Makes the change, and has each element with a key glide from where that key was. One that the game moves with a
 * transition of its own is still in its old place when it is measured, and so is left alone.
 * @type {(board: HTMLElement, change: () => void) => void}
 */
function withGlides(board, change) {
  const before = placesOn(board);
  for (const glide of glides.splice(0)) glide.cancel();
  change();
  if (before.size === 0 || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const after = placesOn(board);
  /** @param {Element | null | undefined} element @returns {number[]} */
  const wayBack = (element) => {
    if (!element) return [0, 0];
    const [from, to] = [before.get(keyOf(element)), after.get(keyOf(element))];
    return from && to ? [from.x - to.x, from.y - to.y] : wayBack(element.parentElement?.closest("[data-key]"));
  };
  // All are measured before any is moved.
  const moves = [...after.values()].map(({ element }) => {
    const [own, carried] = [element, element.parentElement?.closest("[data-key]")].map(wayBack);
    return { element, from: inOwnUnits(element, own[0] - carried[0], own[1] - carried[1], board) };
  });
  glides = moves.flatMap(({ element, from: { x, y } }) => {
    if (!(Math.hypot(x, y) > 0.1)) return [];
    const path = element.animate({ translate: [`${x}px ${y}px`, "0px 0px"] }, { ...GLIDE, composite: "add" });
    // A piece must not take a click that is meant for the square that it is passing over.
    const isPiece = !element.matches(CONTROLS) && !element.querySelector(CONTROLS);
    const above = { zIndex: [99, 99], ...(isPiece && { pointerEvents: ["none", "none"] }) };
    return [path, element.animate(above, GLIDE)];
  });
}

/** @type {(element: Element, x: number, y: number, board: HTMLElement) => DOMPoint} From a distance on screen. */
function inOwnUnits(element, x, y, board) {
  const parent = element.parentElement;
  const scale = parent instanceof SVGGraphicsElement && parent.getScreenCTM();
  const zoom = Number(board.style.zoom) || 1;
  const { a, b, c, d } = scale || { a: zoom, b: 0, c: 0, d: zoom };
  return new DOMMatrix([a, b, c, d, 0, 0]).inverse().transformPoint({ x, y });
}
