// Reads the board's text letter by letter: where it is, how it looks, and what keeps any of it from being seen.

const MOST_LETTERS = 9000;
const LEAST_READABLE_CONTRAST = 2;
const LEAST_VISIBLE_CONTRAST = 1.1;
const COLOUR_EMOJI = /\p{Emoji_Presentation}|\uFE0F/u;
const GRAPHEMES = new Intl.Segmenter();

/**
 * The visible part of one line of one piece of text.
 * @typedef {object} Run
 * @property {string} text
 * @property {Edges} bounds
 * @property {Writing} writing
 * @property {Rgba} colour
 * @property {Rgba} background
 * @property {number} contrast Infinite when the text's own colour does not decide whether it can be read.
 */
/** @typedef {{letter: string, bounds: Edges}} Letter */

/** @param {Text} node */
function rangeOver(node) {
  const range = new Range();
  range.selectNodeContents(node);
  return range;
}

/** @type {(writing: Writing) => Generator<Letter>} */
function* lettersOf({ source, style, layer }) {
  const text = source instanceof Text ? source.data : generatedText(style.content).slice(0, 400);
  const range = source instanceof Text ? rangeOver(source) : undefined;
  const [midX, midY] = centreOf(layer.bounds);
  const size = Number.parseFloat(style.fontSize);
  // Generated text cannot be measured letter by letter, so it is spread about the centre of its box.
  const pitch = Math.min(
    size * (style.display === "inline" ? 1.5 : 0.6),
    sizeOf(layer.bounds)[0] / text.length || size,
  );
  const { textTransform } = style;
  const opening =
    source === layer.element.firstChild && getComputedStyle(layer.element, "::first-letter").textTransform;
  const raisedInitial = opening === "uppercase" || opening === "capitalize" ? text.search(/\S/) : -1;
  for (const { segment, index } of GRAPHEMES.segment(text)) {
    const startsWord = !index || /\s/.test(text[index - 1]);
    const capital =
      index === raisedInitial || textTransform === "uppercase" || (textTransform === "capitalize" && startsWord);
    const letter = capital ? segment.toUpperCase() : textTransform === "lowercase" ? segment.toLowerCase() : segment;
    const left = midX + (index - text.length / 2) * pitch;
    range?.setStart(range.startContainer, index);
    range?.setEnd(range.startContainer, index + segment.length);
    const guess = { left, right: left + pitch * segment.length, top: midY - size / 2, bottom: midY + size / 2 };
    yield { letter: letter.slice(0, 16), bounds: range?.getBoundingClientRect() ?? guess };
  }
}

/** @param {Writing} writing */
function inkOf({ style, layer, source }) {
  if (source instanceof Text && source.parentNode instanceof SVGElement) {
    return faded(svgColour(style.fill === "none" ? style.stroke : style.fill), Number(style.fillOpacity));
  }
  const ink = parseColour(style.webkitTextFillColor || style.color);
  if (ink[3] || style.backgroundClip !== "text") return ink;
  const plane = planeOf(layer.bounds, new DOMMatrix(), () => sizeOf(layer.bounds));
  return (
    imageShader(style, "background", plane)?.(plane.width / 2, plane.height / 2) ?? parseColour(style.backgroundColor)
  );
}

/** @param {Writing} writing The colours of the shadows and outlines that can set text off from its background. */
function halosOf({ style, layer }) {
  const halos =
    style.textShadow === "none"
      ? []
      : splitCss(style.textShadow, ",").map((shadow) => parseColour(splitCss(shadow, " ")[0]));
  if (Number.parseFloat(style.webkitTextStrokeWidth)) halos.push(parseColour(style.webkitTextStrokeColor));
  if (layer.element instanceof SVGElement) halos.push(svgColour(style.stroke));
  return halos.filter((halo) => halo[3] > 0.3);
}

class Reading {
  /** @type {Run[]} */
  runs = [];
  /** @type {Map<string, string[]>} The texts that have each fault. */
  faults = new Map();
  lettersLeft = MOST_LETTERS;
  complete = true;

  /**
   * @param {Scene} scene
   * @param {number} deadline
   */
  constructor(scene, deadline) {
    this.scene = scene;
    this.deadline = deadline;
    for (const writing of scene.survey.writings) {
      const hidden = opacityOf(writing.layer) < 0.02 || !(inkOf(writing)[3] || halosOf(writing).length);
      if (this.complete && !hidden && writing.layer.bounds.top < TALLEST_PAINT) this.read(writing);
    }
  }

  /** @param {Writing} writing */
  read(writing) {
    /** @type {Letter[][]} */
    const lines = [];
    const faults = new Set();
    let [whole, broken, spaced] = ["", true, false];
    for (const { letter, bounds } of lettersOf(writing)) {
      if (--this.lettersLeft < 0 || performance.now() > this.deadline) this.complete = false;
      if (!this.complete || bounds.top >= TALLEST_PAINT) break;
      whole += letter;
      const [width, height] = sizeOf(bounds);
      if (!letter.trim()) spaced = true;
      if (!letter.trim() || !(width > 0 && height > 0)) continue;
      const { seen, fault } = this.inspect(writing, bounds);
      if (fault) faults.add(fault);
      const previous = lines.at(-1)?.at(-1)?.bounds ?? bounds;
      const apart = Math.abs(bounds.top - previous.top) > height / 2 || bounds.left - previous.right > height * 0.75;
      if (seen && (broken || apart)) lines.push([]);
      if (seen) lines.at(-1)?.push({ letter: spaced && lines.at(-1)?.length ? ` ${letter}` : letter, bounds });
      [broken, spaced] = [!seen, false];
    }
    for (const fault of faults) {
      // Text that is wholly covered is usually meant to be, like the face of a card in a pile.
      if (lines.length || !fault.startsWith("is partly"))
        listAt(this.faults, fault).push(whole.trim().replace(/\s+/g, " "));
    }
    for (const line of lines) this.runs.push(this.runOf(writing, line));
  }

  /** @type {(writing: Writing, bounds: Edges) => {seen: boolean, fault?: string}} */
  inspect({ layer, container }, bounds) {
    const [x, y] = centreOf(bounds);
    const clip = clipAt(layer, x, y);
    if (clip) {
      // A box that scrolls can show the rest, and a tiny one holds text for screen readers.
      const meant = clip.scrolls || Math.min(...sizeOf(clip.bounds)) <= 2;
      return { seen: false, fault: meant ? undefined : `is cut off by ${selectorOf(clip)}` };
    }
    if (!boxHolds(this.scene.bounds, x, y)) return { seen: false, fault: x < -2000 ? undefined : "runs off the board" };
    const cover = this.scene.coverAt(layer, x, y);
    if (cover) return { seen: false, fault: `is partly covered by ${selectorOf(cover)}` };
    const spills = container && !boxHolds(grownBox(container.bounds, 1), x, y);
    return { seen: true, fault: spills ? `overflows ${selectorOf(container)}` : undefined };
  }

  /** @type {(writing: Writing, line: Letter[]) => Run} */
  runOf(writing, line) {
    const text = line.map(({ letter }) => letter).join("");
    const plain = line.filter(({ letter }) => !COLOUR_EMOJI.test(letter));
    const tested = plain.length ? plain : line;
    /** @type {(ink: Rgba, at: [number, number]) => Rgba} */
    const painted = (ink, at) => this.scene.look(...at, { extra: { ...writing.layer, shade: () => ink } }).colour;
    const looks = [...new Set([0, tested.length >> 1, tested.length - 1])].map((index) => {
      const at = centreOf(tested[index].bounds);
      const [colour, background] = [painted(inkOf(writing), at), this.scene.look(...at).colour];
      const haloed = halosOf(writing).some(
        (halo) => contrastRatio(painted(halo, at), colour) >= LEAST_READABLE_CONTRAST,
      );
      return { colour, background, contrast: haloed || !plain.length ? Infinity : contrastRatio(colour, background) };
    });
    // The middle one, so that a line passing behind one letter does not condemn the rest.
    const look = looks.sort((one, other) => one.contrast - other.contrast || 0)[looks.length >> 1];
    return { text, writing, bounds: line.map(({ bounds }) => bounds).reduce(joinedBox), ...look };
  }
}

/** @param {Run} run A control that is switched off may be faint on purpose. */
function isUnreadable({ contrast, writing }) {
  const disabled = writing.layer.element.closest('[aria-disabled="true"]') && opacityOf(writing.layer) < 1;
  return contrast < (disabled ? LEAST_VISIBLE_CONTRAST : LEAST_READABLE_CONTRAST);
}
