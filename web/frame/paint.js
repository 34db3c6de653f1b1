// Describes in text what the browser painted, for an agent that cannot see it. docs/paint.md gives the format.

const LARGEST_ANSWER_BYTES = 29000;
const LARGEST_GRID_BYTES = 12000;
const LARGEST_LEGEND_BYTES = 7000;
const LARGEST_WARNINGS_BYTES = 5000;
/** When each stage must stop, in milliseconds from the start. The page waits three seconds for the answer. */
const DEADLINES = { survey: 700, text: 1000, grid: 1500, controls: 1800, extras: 2100 };
/** In the first layer, so that these win over anything in the game's styles. A scroll bar would narrow the board. */
const STILL_STYLES = `@layer base {
  *, ::before, ::after { transition: none !important; content-visibility: visible !important }
  html { overflow: hidden !important; scroll-behavior: auto !important } }`;

/** @type {<Result>(css: string, work: () => Result) => Result} */
function withStyles(css, work) {
  const before = [...document.adoptedStyleSheets];
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets = [...before, sheet];
  try {
    return work();
  } finally {
    document.adoptedStyleSheets = before;
  }
}

/** @type {<Result>(board: HTMLElement, deadline: number, use: (scene: Scene) => Result) => Result} */
function withScene(board, deadline, use) {
  const animations = document.getAnimations();
  const endless = animations.filter((one) => one.effect?.getComputedTiming().endTime === Infinity);
  for (const animation of animations) {
    if (endless.includes(animation)) animation.cancel();
    else animation.finish();
  }
  const copies = copyUsedShapes(board);
  try {
    return use(new Scene(board, new Survey(board, copies, deadline)));
  } finally {
    for (const copy of copies.values()) copy.remove();
    for (const animation of endless) animation.play();
  }
}

/** @type {(board: HTMLElement, deadline: number) => {theme: string, runs: Run[], complete: boolean}} */
function readInOtherTheme(board, deadline) {
  const { dataset } = document.documentElement;
  const own = dataset.theme;
  const theme = own === "dark" ? "light" : "dark";
  if (performance.now() > deadline) return { theme, runs: [], complete: false };
  dataset.theme = theme;
  try {
    return withScene(board, deadline, (scene) => {
      const { runs, complete } = new Reading(scene, deadline);
      return { theme, runs, complete: complete && scene.survey.complete };
    });
  } finally {
    dataset.theme = own;
    // Styles settle back now, while transitions are still off.
    board.getBoundingClientRect();
  }
}

/** @param {unknown} value */
const jsonBytes = (value) => new TextEncoder().encode(JSON.stringify(value)).length;

/** @type {<Item>(items: Item[], room: number) => Item[]} */
function firstThatFit(items, room) {
  let left = room;
  const end = items.findIndex((item) => {
    left -= jsonBytes(item) + 1;
    return left < 0;
  });
  return end < 0 ? items : items.slice(0, end);
}

/**
 * @param {{width: number, height: number, grid: string[], colours: object[], warnings: string[]}} whole
 * @param {{entry: object, weight: number}[]} controls
 * @param {string[]} leftOut
 */
function trimmedAnswer(whole, controls, leftOut) {
  const answer = {
    painted: true,
    ...whole,
    grid: firstThatFit(whole.grid.slice(0, 200), LARGEST_GRID_BYTES),
    colours: firstThatFit(whole.colours, LARGEST_LEGEND_BYTES),
    warnings: firstThatFit(whole.warnings.slice(0, 38), LARGEST_WARNINGS_BYTES),
  };
  const weightiest = controls.toSorted((one, other) => other.weight - one.weight).map(({ entry }) => entry);
  const kept = new Set(firstThatFit(weightiest, LARGEST_ANSWER_BYTES - jsonBytes(answer)));
  /** @type {[string, number, number][]} */
  const counts = [
    ["rows of the grid", answer.grid.length, whole.grid.length],
    ["colours", answer.colours.length, whole.colours.length],
    ["warnings", answer.warnings.length, whole.warnings.length],
    ["controls", kept.size, controls.length],
  ];
  const cuts = counts
    .filter(([, some, all]) => some < all)
    .map(([name, some, all]) => `${all - some} of ${all} ${name}`);
  if (cuts.length || leftOut.length) answer.warnings.push(`Left out: ${[...cuts, ...leftOut].join("; ")}.`);
  return { ...answer, controls: controls.map(({ entry }) => entry).filter((entry) => kept.has(entry)) };
}

/**
 * @param {HTMLElement} board
 * @param {Controls} controls
 */
function describePaint(board, controls) {
  // A frame that is not displayed has no layout, and would pass for a blank board.
  if (!innerWidth) return undefined;
  const start = performance.now();
  const lastCall = start + DEADLINES.extras;
  return withStyles(STILL_STYLES, () => {
    scrollTo(0, 0);
    const { scene, reading, raster, audit, visibleRuns, shapeWarnings } = withScene(
      board,
      start + DEADLINES.survey,
      (scene) => {
        const reading = new Reading(scene, start + DEADLINES.text);
        const raster = new Raster(scene, start + DEADLINES.grid);
        const audit = new ControlAudit(controls, scene, start + DEADLINES.controls);
        const visibleRuns = reading.runs.filter((run) => run.contrast >= LEAST_VISIBLE_CONTRAST);
        const shapeWarnings = [
          ...boardWarnings(scene, raster, visibleRuns),
          ...camouflageWarnings(scene, raster, lastCall),
        ];
        return { scene, reading, raster, audit, visibleRuns, shapeWarnings };
      },
    );
    // Restyling a board cannot be interrupted, so one that was slow the first time is not restyled.
    const extrasEnd = performance.now() < start + DEADLINES.text ? lastCall : start;
    const other = readInOtherTheme(board, extrasEnd);
    audit.tryPicks((use) => withScene(board, extrasEnd, use), extrasEnd);

    const legend = new Legend(raster, reading.runs);
    const warnings = [
      ...shapeWarnings,
      ...sentencesFor(audit.faults(), (actions, fault) => `Legal action ${actions}: ${fault}.`),
      ...contrastWarnings(reading.runs.filter(isUnreadable), "", "Aim for 4.5."),
      ...sentencesFor(reading.faults, (texts, fault) => `Text ${texts} ${fault}.`),
      ...overlapWarnings(visibleRuns),
      ...themeWarnings(reading.runs, other.runs, other.theme),
    ];
    const stages = {
      elements: scene.survey,
      text: reading,
      shapes: raster,
      "checks of controls": audit,
      [`checks of the ${other.theme} theme`]: other,
    };
    const unfinished = Object.entries(stages).flatMap(([name, { complete }]) => (complete ? [] : [name]));
    const leftOut = [
      ...legend.leftOut,
      ...(unfinished.length ? [`some ${unfinished.join(", ")}, as the board is too large`] : []),
    ];
    const grid = drawGrid(raster, (cell) => legend.symbolOf(cell), visibleRuns);
    const [width, height] = sizeOf(scene.bounds);
    return trimmedAnswer({ width, height, grid, colours: legend.entries, warnings }, audit.entries(), leftOut);
  });
}
