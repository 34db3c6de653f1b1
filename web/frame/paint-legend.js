// Gives each colour of the grid a symbol, and lists the colours of shapes and text.

/** The largest areas take the first symbols, which are the quietest. */
const SHAPE_SYMBOLS = ".:#@%*=~&$^;!?<>oxzwvsnmkq";
const LINE_SYMBOLS = "-|/\\";
const MOST_BOXES = 6;
const MOST_LINE_COLOURS = 8;
const MOST_TEXT_COLOURS = 40;
const MOST_TEXTS = 60;

/** @typedef {{first: Cell, cells: number, layers: Set<Layer>, symbol: string}} Swatch */

class Legend {
  /** @type {Map<string, Swatch>} */
  swatches = new Map();
  /** @type {string[]} */
  leftOut = [];

  /**
   * @param {Raster} raster
   * @param {Run[]} runs
   */
  constructor(raster, runs) {
    for (const cell of raster.rows.flat()) {
      if (!cell.layer) continue;
      const swatch = this.swatches.get(swatchKey(cell)) ?? {
        first: cell,
        cells: 0,
        layers: new Set(),
        symbol: LINE_SYMBOLS,
      };
      swatch.cells++;
      swatch.layers.add(cell.layer);
      this.swatches.set(swatchKey(cell), swatch);
    }
    const largestFirst = [...this.swatches.values()].sort((one, other) => other.cells - one.cells);
    const areas = largestFirst.filter(({ first }) => !first.line);
    const written = new Set(runs.flatMap(({ text }) => [...text]));
    const unwritten = [...SHAPE_SYMBOLS].filter((symbol) => !written.has(symbol));
    const symbols = [...unwritten, ..."░▒▓█▚▞▤▥▦▧▨▩"].slice(0, SHAPE_SYMBOLS.length);
    const named = areas.slice(0, symbols.length);
    for (const [at, swatch] of named.entries()) swatch.symbol = symbols[at];
    for (const swatch of areas.slice(named.length)) {
      /** @param {Swatch} other */
      const distance = (other) => colourDistance(other.first.colour, swatch.first.colour);
      swatch.symbol = named.reduce((best, other) => (distance(other) < distance(best) ? other : best)).symbol;
    }
    if (areas.length > named.length)
      this.leftOut.push(`${areas.length - named.length} rare colours, drawn as their nearest`);
    const lines = largestFirst.filter(({ first }) => first.line);
    if (lines.length > MOST_LINE_COLOURS) this.leftOut.push(`${lines.length - MOST_LINE_COLOURS} colours of lines`);
    const { canvas, bounds } = raster.scene;
    const page = {
      kind: "fill",
      symbol: " ",
      ...colourFields(canvas, canvas),
      element: "body",
      count: 1,
      boxes: [reportedBox(bounds)],
    };
    this.entries = [
      page,
      ...[...named, ...lines.slice(0, MOST_LINE_COLOURS)].map(shapeEntry),
      ...this.textEntries(runs),
    ];
  }

  /** @param {Cell} cell */
  symbolOf(cell) {
    return cell.line ?? ((cell.layer && this.swatches.get(swatchKey(cell))?.symbol) || " ");
  }

  /** @param {Run[]} runs */
  textEntries(runs) {
    /** @type {Map<string, Run[]>} */
    const styles = new Map();
    for (const run of runs) listAt(styles, hexOf(run.colour) + hexOf(run.background)).push(run);
    if (styles.size > MOST_TEXT_COLOURS) this.leftOut.push(`${styles.size - MOST_TEXT_COLOURS} colours of text`);
    let unlisted = 0;
    const entries = [...styles.values()].slice(0, MOST_TEXT_COLOURS).map((alike) => {
      const [{ colour, background }] = alike;
      const texts = [...new Set(alike.map(({ text }) => shortened(text, 30)))];
      unlisted += Math.max(0, texts.length - MOST_TEXTS);
      const contrast = Math.min(21, Math.round(contrastRatio(colour, background) * 10) / 10);
      return { kind: "text", ...colourFields(colour, background), contrast, texts: texts.slice(0, MOST_TEXTS) };
    });
    if (unlisted) this.leftOut.push(`${unlisted} texts in the list of colours`);
    return entries;
  }
}

/** @param {Cell} cell */
const swatchKey = (cell) => (cell.line ? "line" : "") + hexOf(cell.colour);

/** @type {(colour: Rgba, background: Rgba) => {colour: string, name: string, background: string}} */
const colourFields = (colour, background) => ({
  colour: hexOf(colour),
  name: colourName(colour),
  background: hexOf(background),
});

/** @param {Swatch} swatch */
function shapeEntry({ first, layers, symbol }) {
  const [layer] = layers;
  return {
    kind: first.line ? "line" : layer.kind,
    symbol,
    ...colourFields(first.colour, first.below),
    element: selectorOf(layer),
    count: layers.size,
    boxes: [...layers].slice(0, MOST_BOXES).map(({ bounds }) => reportedBox(bounds)),
  };
}
