// Makes a board's controls agree with the legal actions, and keeps the choice in a two-click move.
// The scripts in this folder are joined into one and inlined in the frame, so they share a scope.

const CONTROLS = "[data-action], [data-pick]";

class Controls {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    /** @type {Set<string>} */
    this.legal = new Set();
    /** @type {string[]} The picks so far, each revealed by the one before. */
    this.picked = [];
  }

  all() {
    return /** @type {HTMLElement[]} */ ([...this.root.querySelectorAll(CONTROLS)]);
  }

  /** @param {Element} control */
  legalAction(control) {
    const action = control.getAttribute("data-action");
    return action !== null && this.legal.has(action) ? action : null;
  }

  /** @param {Element} control The pick that must come before this control shows. */
  prerequisite(control) {
    return control.closest("[data-after]")?.getAttribute("data-after") ?? null;
  }

  /** The picks that lead to a legal action, or to something to read. */
  usefulPicks() {
    const controls = this.all();
    const useful = new Set(controls.filter((one) => this.legalAction(one)).map((one) => this.prerequisite(one)));
    for (const one of controls) if (one.hasAttribute("data-readable")) useful.add(one.getAttribute("data-pick"));
    useful.delete(null);
    for (const pick of useful) {
      const revealers = controls.filter((one) => one.getAttribute("data-pick") === pick && this.prerequisite(one));
      for (const revealer of revealers) useful.add(this.prerequisite(revealer));
    }
    return useful;
  }

  /** @param {Element} control */
  togglePick(control) {
    const pick = control.getAttribute("data-pick") ?? "";
    const chain = this.picked.slice(0, this.picked.indexOf(this.prerequisite(control) ?? "") + 1);
    this.picked = this.picked.includes(pick) ? chain : [...chain, pick];
    this.refresh();
  }

  /** @param {string} [action] Its control is outlined, and so is the pick that comes before it. */
  outline(action) {
    const own = this.all().filter((one) => one.getAttribute("data-action") === action);
    const picks = own.flatMap((one) => this.prerequisite(one) ?? []);
    for (const one of this.all()) {
      const leadsThere = picks.some((pick) => one.getAttribute("data-pick") === pick);
      one.toggleAttribute("data-better", leadsThere || own.includes(one));
    }
  }

  refresh() {
    const useful = this.usefulPicks();
    if (!this.picked.every((pick) => useful.has(pick))) this.picked = [];
    for (const element of this.root.querySelectorAll("[data-after]")) {
      element.toggleAttribute("data-waiting", !this.picked.includes(element.getAttribute("data-after") ?? ""));
    }
    for (const control of this.all()) {
      const pick = control.getAttribute("data-pick");
      const enabled = this.legalAction(control) !== null || useful.has(pick);
      control.setAttribute("aria-disabled", String(!enabled));
      if (pick !== null) control.setAttribute("aria-pressed", String(this.picked.includes(pick)));
      if (control instanceof HTMLButtonElement) control.disabled = !enabled;
      else {
        control.setAttribute("role", "button");
        control.tabIndex = enabled ? 0 : -1;
      }
      if (!control.textContent?.trim() && !control.matches("[aria-label], [aria-labelledby], [title]")) {
        control.setAttribute("aria-label", control.getAttribute("data-action") ?? pick ?? "");
      }
    }
  }
}
