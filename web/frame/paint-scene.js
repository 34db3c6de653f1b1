// Answers questions about one point of a surveyed board: its colour, what lies over it, what a click would reach.

const TALLEST_PAINT = 1600;
const BUCKET_SIZE = 24;

/** @typedef {{colour: Rgba, below: Rgba, layer?: Layer}} Sight The topmost layer that makes a visible difference. */

class Scene {
  /** @type {Map<number, Layer[]>} The layers that touch each square of the board, back to front. */
  buckets = new Map();

  /**
   * @param {HTMLElement} board
   * @param {Survey} survey
   */
  constructor(board, survey) {
    this.survey = survey;
    const bottom = board.getBoundingClientRect().top + Math.max(board.scrollHeight, board.offsetHeight);
    this.fullHeight = Math.ceil(bottom);
    this.bounds = { left: 0, top: 0, right: innerWidth, bottom: clamped(this.fullHeight, 0, TALLEST_PAINT) };
    const [root, body] = [document.documentElement, document.body].map((element) => getComputedStyle(element));
    const paper = root.colorScheme === "dark" ? [18, 18, 18, 1] : [255, 255, 255, 1];
    this.canvas = colourOver(parseColour(body.backgroundColor), colourOver(parseColour(root.backgroundColor), paper));
    for (const layer of survey.layers) {
      if (layer.kind === "text") continue;
      for (const key of bucketsUnder(sharedBox(layer.bounds, this.bounds))) listAt(this.buckets, key).push(layer);
    }
  }

  /** @type {(x: number, y: number) => Layer[]} */
  layersAt(x, y) {
    if (!boxHolds(this.bounds, x, y)) return [];
    return (this.buckets.get(bucketAt(x, y)) ?? []).filter((layer) => boxHolds(layer.bounds, x, y));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {{stepped?: boolean, extra?: Layer, without?: Layer}} [options] `extra` is painted in its turn.
   * @returns {Sight}
   */
  look(x, y, { stepped, extra, without } = {}) {
    const layers = this.layersAt(x, y);
    if (extra) layers.splice(layers.findLastIndex((layer) => layer.order < extra.order) + 1, 0, extra);
    /** @type {{fade: Fade, backdrop: Rgba}[]} */
    const open = [];
    /** @type {(colour: Rgba, fades: typeof open) => Rgba} */
    const closed = (colour, fades) =>
      fades.reduceRight((top, { fade, backdrop }) => mixColours(backdrop, top, fade.opacity), colour);
    let colour = this.canvas;
    /** @type {Sight} */
    let sight = { colour, below: colour };
    for (const layer of layers) {
      const paint = layer === without ? CLEAR : layer.shade(x, y, stepped);
      if (!paint[3] || clipAt(layer, x, y)) continue;
      const parted = open.findIndex(({ fade }, depth) => fade !== layer.fades[depth]);
      if (parted >= 0) colour = closed(colour, open.splice(parted));
      for (const fade of layer.fades.slice(open.length)) open.push({ fade, backdrop: colour });
      colour = colourOver(paint, colour);
      const result = closed(colour, open);
      sight = lookAlike(result, sight.colour)
        ? { ...sight, colour: result }
        : { colour: result, below: sight.colour, layer };
    }
    return sight;
  }

  /** @type {(layer: Layer, x: number, y: number) => Layer | undefined} What hides a layer at a point. */
  coverAt(layer, x, y) {
    return this.layersAt(x, y).findLast(
      (over) => over.order > layer.order && over.shade(x, y)[3] * opacityOf(over) > 0.9 && !clipAt(over, x, y),
    );
  }

  /** @type {(x: number, y: number) => Layer | undefined} */
  clickedAt(x, y) {
    return this.layersAt(x, y).findLast((layer) => layer.catches?.(x, y) && !clipAt(layer, x, y));
  }
}

/** @type {(x: number, y: number) => number} */
const bucketAt = (x, y) => Math.floor(y / BUCKET_SIZE) * 1000 + Math.floor(x / BUCKET_SIZE);

/** @param {Edges} box */
function* bucketsUnder({ left, top, right, bottom }) {
  for (let y = top - (top % BUCKET_SIZE); y < bottom; y += BUCKET_SIZE) {
    for (let x = left - (left % BUCKET_SIZE); x < right; x += BUCKET_SIZE) yield bucketAt(x + 1, y + 1);
  }
}

/** @type {<Key, Item>(lists: Map<Key, Item[]>, key: Key) => Item[]} */
function listAt(lists, key) {
  const list = lists.get(key) ?? [];
  lists.set(key, list);
  return list;
}

/** @type {(layer: Layer, x: number, y: number) => Clip | undefined} The innermost clip that removes a point. */
const clipAt = (layer, x, y) => layer.clips.findLast((clip) => !clip.holds(x, y));

/** @param {Layer} layer */
const opacityOf = (layer) => layer.fades.reduce((product, fade) => product * fade.opacity, 1);

/** @type {(text: string, most: number) => string} */
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text).toWellFormed();

/** @param {{element: Element, pseudo?: string}} thing A name that its author will recognise. */
function selectorOf({ element, pseudo = "" }) {
  const names = element.id ? [`#${element.id}`] : [...element.classList].map((name) => `.${name}`);
  const named = names.length ? null : element.parentElement?.closest("[class]");
  const within = named?.classList.length ? `.${named.classList[0]} ` : "";
  return shortened(within + element.localName + names.join(""), 50) + pseudo;
}
