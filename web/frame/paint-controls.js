// Whether each control can be seen and clicked, and so whether each legal action can be played.

const SMALLEST_CONTROL = 3;

/**
 * Null means that there was no time to find out.
 * @typedef {{box: number[] | null, visible: boolean | null, covered: boolean | null, off_board: boolean | null, fault?: string}} Reach
 */

/** @type {Reach} */
const UNKNOWN_REACH = { box: null, visible: null, covered: null, off_board: null };

/** @param {Scene} scene The layers inside each control. */
function layersByControl(scene) {
  /** @type {Map<Element | null, Layer[]>} */
  const layers = new Map();
  for (const layer of scene.survey.layers) listAt(layers, layer.element.closest(CONTROLS)).push(layer);
  return layers;
}

/** @type {(control: Element, layers: Layer[], scene: Scene) => Reach} */
function reachOf(control, layers, scene) {
  if (!scene.survey.complete && !scene.survey.visited.has(control)) return UNKNOWN_REACH;
  const unseen = {
    box: reportedBox(control.getBoundingClientRect()),
    visible: false,
    covered: false,
    off_board: false,
  };
  if (!layers.length) return { ...unseen, fault: "is hidden by display or visibility" };
  const sized = layers.filter((layer) => Math.min(...sizeOf(layer.bounds)) >= SMALLEST_CONTROL).slice(0, 12);
  if (!sized.length) return { ...unseen, fault: "has no size" };
  const off_board = !boxHolds(scene.bounds, ...centreOf(sized[0].bounds));
  const spots = sized.flatMap((layer) => pointsOver(layer.bounds).map((point) => ({ layer, point })));
  const unclipped = spots.filter(({ layer, point }) => !clipAt(layer, ...point));
  if (!unclipped.length) {
    const clip = clipAt(spots[0].layer, ...spots[0].point);
    return { ...unseen, fault: clip && !clip.scrolls ? `is cut off by ${selectorOf(clip)}` : undefined };
  }
  const shown = unclipped.filter(({ point }) => boxHolds(scene.bounds, ...point));
  const visible = shown.some(({ layer }) => opacityOf(layer) > 0.02);
  if (off_board || !shown.length) return { ...unseen, visible, off_board: true, fault: "is off the board" };

  /** @param {Layer | undefined} layer */
  const foreign = (layer) => (layer?.element.closest(CONTROLS) === control ? undefined : layer);
  const clicks = shown.filter(({ point }) => scene.clickedAt(...point)?.element.closest(CONTROLS) === control);
  if (!clicks.length) {
    const thief = foreign(scene.clickedAt(...shown[0].point));
    const deaf = !layers.some((layer) => layer.catches);
    if (deaf) return { ...unseen, visible, fault: "takes no clicks (pointer-events or fill is none)" };
    return { ...unseen, visible, covered: true, fault: `is covered${thief ? ` by ${selectorOf(thief)}` : ""}` };
  }
  // A bare area for clicks may lie under the artwork, but a control with a look of its own should show it.
  const drawn = shown.filter(({ layer, point }) => layer.kind === "text" || layer.shade(...point)[3]);
  const covers = drawn.map(({ layer, point }) => foreign(scene.coverAt(layer, ...point)));
  if (covers[0] && covers.every(Boolean))
    return { ...unseen, visible, covered: true, fault: `is covered by ${selectorOf(covers[0])}` };
  const lettered = layers.some((layer) => layer.kind === "text");
  return { ...unseen, visible, fault: !visible && lettered ? "is invisible (opacity is 0)" : undefined };
}

class ControlAudit {
  /** @type {Map<Element, Reach>} */
  reaches = new Map();
  complete = true;

  /**
   * @param {Controls} controls
   * @param {Scene} scene
   * @param {number} deadline
   */
  constructor(controls, scene, deadline) {
    this.controls = controls;
    this.all = controls.all();
    /** @type {Map<string | null, HTMLElement[]>} */
    this.pickers = new Map();
    for (const control of this.all) listAt(this.pickers, control.getAttribute("data-pick")).push(control);
    this.measure(
      this.all.filter((control) => !isWaiting(control)),
      scene,
      deadline,
    );
  }

  /** @type {(some: HTMLElement[], scene: Scene, deadline: number) => void} */
  measure(some, scene, deadline) {
    const layers = layersByControl(scene);
    for (const control of some) {
      this.complete &&= performance.now() < deadline;
      if (this.complete) this.reaches.set(control, reachOf(control, layers.get(control) ?? [], scene));
    }
  }

  /** @type {(pick: string) => string[] | undefined} The picks that a player makes, in order, to arrive at this one. */
  routeTo(pick) {
    const routes = [[pick]];
    const met = new Set([pick]);
    for (const route of routes) {
      for (const picker of this.pickers.get(route[0]) ?? []) {
        const earlier = this.controls.prerequisite(picker);
        if (this.reaches.get(picker)?.fault) continue;
        if (earlier === null) return route;
        if (!met.has(earlier)) routes.push([earlier, ...route]);
        met.add(earlier);
      }
    }
    return undefined;
  }

  /**
   * Makes each useful pick in turn, to measure the controls that it reveals.
   * @param {(use: (scene: Scene) => void) => void} withFreshScene
   * @param {number} deadline
   */
  tryPicks(withFreshScene, deadline) {
    /** @type {Map<string | null, HTMLElement[]>} */
    const waiting = new Map();
    for (const control of this.all.filter((one) => isWaiting(one) && one.ariaDisabled === "false")) {
      listAt(waiting, this.controls.prerequisite(control)).push(control);
    }
    if (!waiting.size) return;
    const before = this.controls.picked;
    try {
      for (const [pick, revealed] of waiting) {
        this.complete &&= performance.now() < deadline;
        const route = this.complete && pick !== null && this.routeTo(pick);
        if (!route) continue;
        this.controls.picked = route;
        this.controls.refresh();
        withFreshScene((scene) => this.measure(revealed, scene, deadline));
      }
    } finally {
      this.controls.picked = before;
      this.controls.refresh();
    }
  }

  /** @param {HTMLElement} control */
  faultOf(control) {
    const pick = this.controls.prerequisite(control);
    if (pick !== null && !this.controls.picked.includes(pick) && !this.routeTo(pick))
      return `waits for data-pick="${shortened(pick, 40)}", which is missing or cannot be clicked`;
    return this.reaches.get(control)?.fault;
  }

  /** The legal actions that have each fault. One working control is enough for an action. */
  faults() {
    /** @type {Map<string | null, HTMLElement[]>} */
    const offers = new Map();
    for (const control of this.all) listAt(offers, control.getAttribute("data-action")).push(control);
    /** @type {Map<string, string[]>} */
    const faults = new Map();
    const lastPick = this.controls.picked.at(-1);
    for (const action of this.controls.legal) {
      const own = offers.get(action) ?? [];
      // What a pick opens may rightly cover the rest of the board, so only its own controls are judged.
      if (lastPick !== undefined && own.length && !own.some((one) => this.controls.prerequisite(one) === lastPick))
        continue;
      const found = own.map((control) => this.faultOf(control));
      if (found.every(Boolean))
        listAt(faults, found.length ? `its control ${found[0]}` : "no element has this data-action").push(action);
    }
    return faults;
  }

  /** Each control's entry, with how much it matters should some have to be left out. */
  entries() {
    /** @param {string | null} id */
    const bounded = (id) => id && shortened(id, 200);
    return this.all.map((control) => {
      const { fault, ...reach } = this.reaches.get(control) ?? UNKNOWN_REACH;
      const enabled = control.ariaDisabled === "false";
      const label = control.ariaLabel || control.textContent?.trim() || control.getAttribute("title") || "";
      const entry = {
        action: bounded(control.getAttribute("data-action")),
        pick: bounded(control.getAttribute("data-pick")),
        after: bounded(this.controls.prerequisite(control)),
        label: shortened(label.replace(/\s+/g, " "), 80),
        enabled,
        ...reach,
        ...(isWaiting(control) && { visible: false }),
      };
      return { entry, weight: enabled ? 1 + Number(Boolean(fault)) : 0 };
    });
  }
}

/** @param {Element} control */
const isWaiting = (control) => control.closest("[data-waiting]") !== null;
