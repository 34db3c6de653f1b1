// Draws a scene as rows of characters.

const GRID_COLUMNS = 72;
const SMALL_SHAPE = 44;
const LONGEST_ROW = 200;
const THINNEST_SOLID_STROKE = 4;

/** @typedef {Sight & {line?: string}} Cell A thin stroke has a character for its direction. */

class Raster {
  /** @type {Cell[][]} */
  rows = [];
  complete = true;

  /**
   * @param {Scene} scene
   * @param {number} deadline
   */
  constructor(scene, deadline) {
    this.scene = scene;
    const [width, height] = sizeOf(scene.bounds);
    const shapes = scene.survey.layers.filter((layer) => layer.kind !== "text" && opacityOf(layer) > 0);
    const small = shapes.filter(
      (layer) => sizeOf(layer.bounds)[1] < SMALL_SHAPE && (layer.trace || layer.shade(...centreOf(layer.bounds))[3]),
    );
    this.cellWidth = width / GRID_COLUMNS;
    // Characters are twice as tall as they are wide, but a board of many small pieces needs every row it can get.
    this.cellHeight = small.length > 60 && height <= 1000 ? 10 : 20;
    this.deadline = deadline;
    for (let y = this.cellHeight / 2; y < height; y += this.cellHeight) {
      this.rows.push(
        Array.from({ length: GRID_COLUMNS }, (_, column) => this.look((column + 0.5) * this.cellWidth, y)),
      );
    }
    this.partNeighbours();
    const drawn = new Set(this.rows.flat().map((cell) => cell.layer));
    const filled = new Set([...drawn].filter((layer) => layer && !layer.trace).map((layer) => layer?.element));
    for (const layer of shapes) {
      if (!this.inTime()) break;
      // A hairline round a filled box tells nothing that the fill does not.
      if (layer.trace && ((layer.thickness ?? 0) >= 2 || !filled.has(layer.element))) this.drawStroke(layer);
      else if (!layer.trace && !drawn.has(layer)) this.drawSmallShape(layer);
    }
  }

  inTime() {
    this.complete &&= performance.now() < this.deadline;
    return this.complete;
  }

  /** @type {(x: number, y: number) => Cell} Thin strokes are drawn afterwards, or they would come and go by chance. */
  look(x, y) {
    if (!this.inTime()) return { colour: this.scene.canvas, below: this.scene.canvas };
    const sight = this.scene.look(x, y, { stepped: true });
    const thin =
      sight.layer && (isThinStroke(sight.layer) || Math.min(...sizeOf(sight.layer.bounds)) < THINNEST_SOLID_STROKE);
    return thin ? this.scene.look(x, y, { stepped: true, without: sight.layer }) : sight;
  }

  /** @type {(x: number, y: number, cell: Cell) => void} Unless something in front is already there. */
  stamp(x, y, cell) {
    const [row, column] = [this.rows[Math.floor(y / this.cellHeight)], Math.floor(x / this.cellWidth)];
    const present = row?.[column];
    if (!present || (present.layer?.order ?? -1) > (cell.layer?.order ?? -1)) return;
    // A rim or a passing line must not wipe out the few cells that give a small piece its colour.
    const { layer: under } = present;
    const smallFill = under && !under.trace && sizeOf(under.bounds)[1] < SMALL_SHAPE && !present.line;
    if (smallFill && cell.layer?.trace && (under.element === cell.layer.element || (under.piece && cell.line))) return;
    const crossing = cell.line && present.line && present.layer !== cell.layer && present.line !== cell.line;
    row[column] = crossing ? { ...cell, line: "+" } : cell;
  }

  /** Keeps the gap between two shapes of one colour, even when it falls between the points that were sampled. */
  partNeighbours() {
    const sampled = this.rows.map((row) => [...row]);
    const size = [this.cellWidth, this.cellHeight];
    for (const [row, cells] of sampled.entries()) {
      for (const [column, { layer, colour }] of cells.entries()) {
        for (const [axis, next] of [cells[column + 1], sampled[row + 1]?.[column]].entries()) {
          if (!layer || !next?.layer || next.layer === layer || !lookAlike(colour, next.colour)) continue;
          if (Math.min(sizeOf(layer.bounds)[axis], sizeOf(next.layer.bounds)[axis]) < size[axis] * 2.5) continue;
          const point = [(column + 0.5) * size[0], (row + 0.5) * size[1]];
          const between = axis
            ? (layer.bounds.bottom + next.layer.bounds.top) / 2
            : (layer.bounds.right + next.layer.bounds.left) / 2;
          if (between < point[axis] || between > point[axis] + size[axis]) continue;
          point[axis] = between;
          const gap = this.look(point[0], point[1]);
          if (!lookAlike(gap.colour, colour))
            this.rows[Math.floor(point[1] / size[1])][Math.floor(point[0] / size[0])] = gap;
        }
      }
    }
  }

  /** @param {Layer} layer */
  drawSmallShape(layer) {
    const [width, height] = sizeOf(layer.bounds);
    if (width >= this.cellWidth * 2 && height >= this.cellHeight * 2) return;
    const [midX, midY] = centreOf(layer.bounds);
    const { left, top, right, bottom } = sharedBox(layer.bounds, this.scene.bounds);
    const across = width > height * 3;
    const long = across || height > width * 3;
    const line = long && Math.min(width, height) < THINNEST_SOLID_STROKE ? "|-"[Number(across)] : undefined;
    const [from, to] = across ? [left, right] : long ? [top, bottom] : [midY, midY + 1];
    for (let at = from; at < to; at += TRACE_STEP) {
      const [x, y] = across ? [at, midY] : [midX, at];
      const sight = this.scene.look(x, y, { stepped: true });
      if (sight.layer === layer) this.stamp(x, y, { ...sight, line });
    }
  }

  /** @param {Layer} layer */
  drawStroke(layer) {
    if (
      (layer.thickness ?? 0) >= this.cellHeight ||
      Math.min(...sizeOf(sharedBox(layer.bounds, this.scene.bounds))) <= 0
    )
      return;
    let previous;
    for (const [x, y] of layer.trace?.() ?? []) {
      if (!this.inTime()) return;
      const [fromX, fromY] = previous ?? [x, y];
      previous = [x, y];
      if (fromX === x && fromY === y) continue;
      const sight = this.scene.look(x, y, { stepped: true });
      if (sight.layer !== layer) continue;

      const eighth = Math.round((Math.atan2(y - fromY, x - fromX) * 4) / Math.PI);
      this.stamp(x, y, { ...sight, line: isThinStroke(layer) ? "-\\|/"[(eighth + 4) % 4] : undefined });
    }
  }
}

/** @param {Layer | undefined} layer */
const isThinStroke = (layer) => (layer?.thickness ?? Infinity) < THINNEST_SOLID_STROKE;

/** @type {(runs: Run[]) => {text: string, bounds: Edges}[]} Joins runs that read as one line, such as "You play <b>X". */
function phrasesOf(runs) {
  /** @type {{text: string, bounds: Edges, last: Run}[]} */
  const phrases = [];
  for (const run of runs) {
    const phrase = phrases.at(-1);
    const height = sizeOf(run.bounds)[1];
    const gap = phrase ? run.bounds.left - phrase.bounds.right : Infinity;
    const level = phrase && Math.abs(centreOf(phrase.bounds)[1] - centreOf(run.bounds)[1]) < height * 0.4;
    if (level && gap > -2 && gap < height * 0.4 && phrase.last.writing.container === run.writing.container) {
      Object.assign(phrase, {
        text: phrase.text + (gap > 2 ? " " : "") + run.text,
        bounds: joinedBox(phrase.bounds, run.bounds),
        last: run,
      });
    } else phrases.push({ text: run.text, bounds: run.bounds, last: run });
  }
  return phrases;
}

/** @type {(shapes: string[], phrases: {text: string, bounds: Edges}[], cellWidth: number) => string} */
function writeRow(shapes, phrases, cellWidth) {
  const row = [...shapes];
  let free = 0;
  for (const { text, bounds } of phrases) {
    const letters = [...GRAPHEMES.segment(text)].map(({ segment }) => segment);
    const centred = Math.round(centreOf(bounds)[0] / cellWidth - letters.length / 2);
    const start = Math.max(free, Math.min(centred, GRID_COLUMNS - letters.length));
    for (const [at, letter] of letters.entries()) row[start + at] = letter;
    free = start + letters.length + 1;
  }
  return shortened(
    Array.from(row, (cell) => cell ?? " ")
      .join("")
      .trimEnd(),
    LONGEST_ROW,
  );
}

/** @type {(raster: Raster, symbolOf: (cell: Cell) => string, runs: Run[]) => string[]} */
function drawGrid({ rows, cellWidth, cellHeight }, symbolOf, runs) {
  /** @type {Map<number, ReturnType<typeof phrasesOf>[]>} Small print can put several lines in one row. */
  const written = new Map();
  for (const phrase of phrasesOf(runs)) {
    const lines = listAt(written, Math.min(Math.floor(centreOf(phrase.bounds)[1] / cellHeight), rows.length - 1));
    const line = lines.find((others) => others.every((other) => sizeOf(sharedBox(other.bounds, phrase.bounds))[0] < 2));
    if (line) line.push(phrase);
    else lines.push([phrase]);
  }
  return rows.flatMap((cells, row) =>
    (written.get(row) ?? [[]]).map((line) =>
      writeRow(
        cells.map(symbolOf),
        line.sort((one, other) => one.bounds.left - other.bounds.left),
        cellWidth,
      ),
    ),
  );
}
