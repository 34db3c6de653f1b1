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
  let shown = { id: 0, html: "" };
  let focusedPlace = -1;

  /** @param {object} message */
  const tell = (message) => parent.postMessage(message, "*");

  /** A board with fixed sizes shrinks to fit a phone. */
  const fit = () => {
    if (innerWidth < NARROWEST_REAL_FRAME) return undefined;
    board.style.zoom = "";
    const needed = Math.min(board.scrollWidth, WIDEST_PHONE_LAYOUT);
    const zoom = needed > innerWidth + 1 ? innerWidth / needed : 1;
    if (zoom < 1) board.style.zoom = String(zoom);
    return Math.ceil(Math.max(board.scrollHeight, board.offsetHeight) * zoom);
  };

  /** Repainting and disabling both drop the focus, which would send a keyboard player back to the top. */
  const restoreFocus = () => {
    if (focusedPlace < 0 || !document.hasFocus() || board.contains(document.activeElement)) return;
    const all = controls.all();
    const fromLast = [...all.slice(focusedPlace), ...all];
    fromLast.find((one) => one.ariaDisabled === "false" && one.getClientRects().length)?.focus({ preventScroll: true });
  };

  /**
   * @param {{
   *   id: number, html: string, css: string, legal: string[], picked?: string[], better?: string, theme: string,
   * }} message
   */
  const show = ({ id, html, css, legal, picked, better, theme }) => {
    document.documentElement.dataset.theme = theme;
    if (gameStyle.textContent !== css) gameStyle.textContent = css;
    if (shown.html !== html) {
      board.innerHTML = html;
      controls.picked = [];
    }
    if (picked) controls.picked = picked;
    shown = { id, html };
    controls.legal = new Set(legal);
    controls.refresh();
    controls.outline(better);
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
    else if (event.detail < 2) tell({ type: "action", id: shown.id, action });
  };

  board.addEventListener("click", (event) => {
    if (event.detail > 0) focusedPlace = -1;
    activate(event);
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
  tell({ type: "ready" });
}

startShell();
