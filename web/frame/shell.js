// The only script in a board's frame. It shows what the page sends, and reports clicks and its height.

const WIDEST_PHONE_LAYOUT = 640;
const NARROWEST_REAL_FRAME = 50;

/** A new frame runs before its parent has given it a width, and what it measured then would be wrong. */
async function untilLaidOut() {
  for (let tries = 0; innerWidth < NARROWEST_REAL_FRAME && tries < 100; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

function startShell() {
  const board = /** @type {HTMLElement} */ (document.getElementById("board"));
  const gameStyle = /** @type {HTMLElement} */ (document.getElementById("game-style"));
  const controls = new Controls(board);
  /** @type {{id: number, html: string, viewer?: string}} */
  let shown = { id: 0, html: "" };
  let pressedOn = Infinity; // The board that was on screen when the pointer went down.
  /** @type {Element | null} */
  let focused = null;
  let focusedPlace = -1; // Among the controls, for someone who plays from the keyboard.
  let tallest = { height: 0, width: 0 };

  /** @param {object} message */
  const tell = (message) => parent.postMessage(message, "*");

  /** A board with fixed sizes shrinks to fit a phone. Its greatest height is kept, so that what is under it stays put. */
  const fit = () => {
    if (innerWidth < NARROWEST_REAL_FRAME) return undefined;
    board.style.zoom = "";
    const needed = Math.min(board.scrollWidth, WIDEST_PHONE_LAYOUT);
    const zoom = needed > innerWidth + 1 ? innerWidth / needed : 1;
    if (zoom < 1) board.style.zoom = String(zoom);
    const height = Math.ceil(Math.max(board.scrollHeight, board.offsetHeight) * zoom);
    const width = document.documentElement.clientWidth;
    if (height > tallest.height || width !== tallest.width) tallest = { height, width };
    return tallest.height;
  };

  /** Removing and disabling both drop the focus, which would send a keyboard player back to the top. */
  const restoreFocus = () => {
    if (!document.hasFocus()) return;
    const all = controls.all();
    const others = focusedPlace < 0 || controls.legal.size === 0 ? [] : [...all.slice(focusedPlace), ...all];
    const next = [focused, ...others].find((one) => one?.getClientRects().length && one.ariaDisabled !== "true");
    if (next instanceof HTMLElement || next instanceof SVGElement) next.focus({ preventScroll: true });
  };

  /** What was open, picked, focused or scrolled belongs to the last viewer's board. */
  const clear = () => {
    board.replaceChildren();
    scrollTo(0, 0);
    [shown.html, controls.picked, focused, focusedPlace, tallest.height] = ["", [], null, -1, 0];
  };

  /**
   * @param {{
   *   id: number, html: string, css: string, legal: string[], picked?: string[], better?: string, theme: string,
   *   viewer?: string,
   * }} message
   */
  const show = ({ id, html, css, legal, picked, better, theme, viewer }) => {
    if (board.contains(document.activeElement)) focused = document.activeElement;
    if (viewer === undefined || viewer !== shown.viewer) clear();
    const isNew = shown.html !== html;
    const change = () => {
      document.documentElement.dataset.theme = theme;
      if (gameStyle.textContent !== css) gameStyle.textContent = css;
      if (isNew) morph(board, html);
      // With no move to make, a pick is only being read, and others' moves must not close it.
      if (isNew && controls.legal.size > 0) controls.picked = [];
      if (picked) controls.picked = picked;
      controls.legal = new Set(legal);
      controls.refresh();
      controls.outline(better);
    };
    if (isNew) withGlides(board, change);
    else change();
    shown = { id, html, viewer };
    restoreFocus();
  };

  /** @param {UIEvent} event */
  const activate = (event) => {
    const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
    if (control?.getAttribute("aria-disabled") !== "false") return;
    event.preventDefault();
    const action = controls.legalAction(control);
    if (action === null) controls.togglePick(control);
    // A bot can answer between the two halves of a double click, and the second would be a move of its own.
    else if (event.detail < 2)
      tell({ type: "action", id: event.detail ? Math.min(pressedOn, shown.id) : shown.id, action });
  };

  addEventListener("pointerdown", () => {
    [pressedOn, focused, focusedPlace] = [shown.id, null, -1];
  });
  board.addEventListener("click", (event) => {
    activate(event);
    pressedOn = Infinity; // A screen reader may click with no pointer.
  });
  addEventListener("keydown", (event) => {
    focusedPlace = controls.all().indexOf(/** @type {HTMLElement} */ (event.target));
    if (event.key === "Escape") {
      controls.picked = [];
      controls.refresh();
    } else if (event.key === "Enter" || event.key === " ") {
      if (event.repeat) event.preventDefault();
      else activate(event);
    }
  });
  addEventListener("message", async ({ source, data }) => {
    if (source !== parent) return;
    if (data.type === "show") show(data);
    await untilLaidOut();
    const paint = data.type === "paint" ? describePaint(board, controls) : undefined;
    tell({ type: "done", id: data.id, height: fit(), paint });
  });
  const reportHeight = () => requestAnimationFrame(() => tell({ type: "height", height: fit() }));
  new ResizeObserver(reportHeight).observe(board);
  addEventListener("resize", reportHeight);
  // What the person folds away leaves no empty space.
  board.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("details[open] > summary")) tallest.height = 0;
  });
  tell({ type: "ready" });
}

startShell();
