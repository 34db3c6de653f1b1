// One game: its board to try, the ways to play it, and the workshop.

import { agentPanel } from "../agent-panel.js";
import { h, Region } from "../dom.js";
import { traits } from "../words.js";
import { Balance } from "./balance.js";
import { Ladder } from "./ladder.js";
import { Policies } from "./policies.js";
import { Practice } from "./practice.js";
import { confirmation, reviewNotice, sharingCard } from "./publishing.js";
import { verdict } from "./report.js";
import { setupCard } from "./setup.js";
import { Workshop } from "./workshop.js";

/** @import {State} from "../types.js" */

// As for `.columns` in layout.css.
const oneColumn = matchMedia("(max-width: 860px)");

export class GameScreen {
  #title = h("h1", { tabindex: -1 });
  #tags = new Region();
  #verdict = new Region();
  #progress = new Region();
  #unchecked = h(
    "p",
    { class: "muted", hidden: true },
    "This game runs another library’s code. The leak check V5 and the other checks do not cover it.",
  );
  #confirmation = new Region();
  #review = new Region();
  #practice = new Practice();
  #setup = new Region();
  /** @type {ReturnType<typeof setupCard> | undefined} */
  #seats;
  #sharing = new Region();
  #rules = h("p", { class: "prose muted" });
  #balance = new Balance();
  #ladder = new Ladder();
  #policies = new Policies();
  #workshop = new Workshop();
  #aside = h(
    "div",
    { class: "stack" },
    this.#sharing.element,
    this.#ladder.element,
    this.#policies.element,
    agentPanel,
  );

  element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "row spread" },
      h("div", { class: "row" }, this.#title, this.#tags.element),
      h("div", { class: "row" }, this.#progress.element, h("span", { role: "status" }, this.#verdict.element)),
    ),
    this.#unchecked,
    this.#confirmation.element,
    this.#review.element,
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        this.#practice.element,
        h("section", { class: "panel" }, h("h2", {}, "Rules"), this.#rules),
        this.#balance.element,
      ),
      this.#aside,
      this.#workshop.element,
    ),
  );

  /** In one column Play follows the board. It is moved, so that the keyboard meets it where the eye does. */
  #placeSetup = () => {
    if (oneColumn.matches) this.#practice.element.after(this.#setup.element);
    else this.#aside.prepend(this.#setup.element);
  };

  constructor() {
    this.#placeSetup();
    oneColumn.addEventListener("change", this.#placeSetup);
  }

  /** @param {State} state */
  update({ environment: game }) {
    const { progress, report } = game;
    document.title = `${game.name} · ArenaMCP`;
    this.#title.textContent = game.name;
    this.#rules.textContent = game.rules || "This game gives no rules.";
    const tags = [...traits(game), ...(game.own ? [`revision ${game.revision}`] : [])];
    this.#tags.update(tags, () => tags.map((tag) => h("span", { class: "tag" }, tag)));
    this.#verdict.update([report, !progress], () => report && !progress && verdict(report));
    this.#progress.update(progress, () => [
      progress && h("span", { class: "muted small" }, progress.stage),
      progress && h("progress", { value: progress.fraction, "aria-label": "Checking" }),
    ]);
    this.#showConfirmation(game);
    this.#setup.update([game.seat_counts, game.why_unplayable, game.talk], () => {
      this.#seats = game.why_unplayable ? undefined : setupCard(game);
      const problem = h("p", { class: "fail" }, game.why_unplayable);
      return this.#seats?.element ?? h("section", { class: "panel" }, h("h2", {}, "Not playable yet"), problem);
    });
    this.#seats?.offer(game);
    this.#policies.update(game);
    const standing = [game.revision, game.published_revision, game.awaiting_confirmation, game.review];
    this.#review.update(standing, () => !game.awaiting_confirmation && reviewNotice(game));
    this.#sharing.update([standing, game.proof_url], () => sharingCard(game));
    this.#balance.update(game);
    this.#ladder.update(game);
    // Another library's game has no source to check, edit or fork.
    const external = game.status === "external";
    this.#workshop.element.hidden = external;
    this.#unchecked.hidden = !external;
    return Promise.all([this.#practice.update(game), external || this.#workshop.update(game)]);
  }

  /** @param {State["environment"]} game */
  #showConfirmation(game) {
    const pending = game.awaiting_confirmation && game.code_hash;
    this.#confirmation.update(pending, () => {
      if (pending) scrollTo(0, 0);
      return pending && confirmation(game);
    });
  }

  dispose() {
    oneColumn.removeEventListener("change", this.#placeSetup);
    this.#practice.dispose();
    this.#balance.dispose();
    this.#ladder.dispose();
  }
}
