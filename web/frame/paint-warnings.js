// Puts what is wrong with a board into sentences.

const MOST_WARNINGS_OF_A_KIND = 8;

/** @param {string[]} items */
function quotedList(items) {
  const distinct = [...new Set(items)];
  const named = distinct.slice(0, 6).map((item) => `"${shortened(item, 40)}"`);
  return named.join(", ") + (distinct.length > named.length ? ` and ${distinct.length - named.length} more` : "");
}

/** @type {(faults: Map<string, string[]>, sentence: (subjects: string, fault: string) => string) => string[]} */
function sentencesFor(faults, sentence) {
  const all = [...faults].map(([fault, subjects]) => sentence(quotedList(subjects), fault));
  const extra = all.splice(MOST_WARNINGS_OF_A_KIND).length;
  return extra ? [...all, `Left out: ${extra} more like the last.`] : all;
}

/** @type {(runs: Run[], where: string, advice: string) => string[]} */
function contrastWarnings(runs, where, advice) {
  /** @type {Map<string, string[]>} */
  const faults = new Map();
  for (const { colour, background, contrast, text } of runs) {
    listAt(faults, `${spellColour(colour)} on ${spellColour(background)}, contrast ${contrast.toFixed(1)}`).push(text);
  }
  return sentencesFor(faults, (texts, fault) => `Text ${texts} cannot be read${where}: ${fault}. ${advice}`);
}

/** @type {(here: Run[], there: Run[], theme: string) => string[]} */
function themeWarnings(here, there, theme) {
  /** @param {Run} run */
  const identity = ({ writing }) => (writing.source instanceof Text ? writing.source : writing.layer.element);
  const reported = new Set(here.filter(isUnreadable).map(identity));
  const only = there.filter((run) => isUnreadable(run) && !reported.has(identity(run)));
  return contrastWarnings(
    only,
    ` in the ${theme} theme`,
    "Fix both colours, or take both from the theme, as var(--ink) on var(--surface).",
  );
}

/** @param {Run[]} runs */
function overlapWarnings(runs) {
  /** @type {Map<number, Run[]>} */
  const buckets = new Map();
  /** @type {Map<string, string[]>} */
  const faults = new Map();
  for (const run of runs) {
    const keys = [
      ...bucketsUnder(sharedBox(run.bounds, { left: 0, top: 0, right: innerWidth, bottom: TALLEST_PAINT })),
    ];
    const other = keys
      .flatMap((key) => buckets.get(key)?.slice(-8) ?? [])
      .find((earlier) => {
        const [across, down] = sizeOf(sharedBox(earlier.bounds, run.bounds));
        const heights = [earlier, run].map(({ bounds }) => sizeOf(bounds)[1]);
        // A line's box is taller than its letters, and the same text twice is a shadow.
        return (
          across > heights[1] * 0.3 &&
          down > Math.max(...heights) * 0.6 &&
          earlier.text !== run.text &&
          earlier.writing !== run.writing
        );
      });
    if (other) listAt(faults, quotedList([other.text])).push(run.text);
    for (const key of keys) listAt(buckets, key).push(run);
  }
  return sentencesFor(faults, (texts, other) => `Text ${texts} overlaps ${other}.`);
}

/** @type {(scene: Scene, raster: Raster, deadline: number) => string[]} Pieces that vanish into their background. */
function camouflageWarnings(scene, raster, deadline) {
  const drawn = new Set(raster.rows.flat().map((cell) => cell.layer?.element));
  /** @type {Map<string, string[]>} */
  const faults = new Map();
  for (const layer of scene.survey.layers) {
    if (!raster.complete || performance.now() > deadline) break;
    const { element } = layer;
    if (
      !layer.piece ||
      drawn.has(element) ||
      opacityOf(layer) < 1 ||
      element.firstElementChild ||
      element.textContent?.trim()
    )
      continue;
    const points = pointsOver(layer.bounds).filter(
      (point) =>
        boxHolds(scene.bounds, ...point) &&
        layer.shade(...point)[3] === 1 &&
        !clipAt(layer, ...point) &&
        !scene.coverAt(layer, ...point),
    );
    const behind = points.map((point) => scene.look(...point, { without: layer }).colour);
    if (points.length && points.every((point, at) => lookAlike(layer.shade(...point), behind[at]))) {
      listAt(faults, `${spellColour(layer.shade(...points[0]))} on ${spellColour(behind[0])}`).push(selectorOf(layer));
    }
  }
  return sentencesFor(faults, (shapes, fault) => `Shape ${shapes} cannot be seen: ${fault}.`);
}

/** @type {(scene: Scene, raster: Raster, visibleRuns: Run[]) => string[]} */
function boardWarnings(scene, raster, visibleRuns) {
  const warnings = [];
  const shapes = new Set(
    raster.rows
      .flat()
      .map((cell) => cell.layer)
      .filter((layer) => layer !== undefined),
  );
  const onlyBackdrop = shapes.size <= 1 && [...shapes].every((layer) => sizeOf(layer.bounds)[0] > innerWidth * 0.9);
  if (onlyBackdrop && !visibleRuns.length && raster.complete && scene.survey.complete)
    warnings.push("The board is blank: no text and no shape can be seen.");
  if (scene.fullHeight > TALLEST_PAINT) {
    warnings.push(
      `The board is ${scene.fullHeight} px tall. Only the first ${TALLEST_PAINT} px show without scrolling, and only they are described.`,
    );
  }
  /** @type {Map<string, string[]>} */
  const faults = new Map();
  for (const layer of scene.survey.layers) {
    const [x, y] = centreOf(layer.bounds);
    const lost = (x < 0 || y < 0 || x > innerWidth) && x > -2000 && layer.kind !== "text" && opacityOf(layer) > 0;
    if (lost && !layer.element.closest(CONTROLS) && layer.shade(x, y)[3] && !clipAt(layer, x, y))
      listAt(faults, `is off the board, which is ${innerWidth} px wide`).push(selectorOf(layer));
  }
  return [...warnings, ...sentencesFor(faults, (names, fault) => `Shape ${names} ${fault}.`)];
}
