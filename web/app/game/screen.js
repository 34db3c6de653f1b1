// One game: its board to try, the ways to play it, and the workshop.

import { agentPanel } from "../agent-panel.js";
import { button, h, Region } from "../dom.js";
import { notice } from "../notices.js";
import { rulesText } from "../rules.js";
import { traits } from "../words.js";
import { Balance } from "./balance.js";
import { explainAbsence, gameDeletionDialog } from "./deleting.js";
import { Ladder } from "./ladder.js";
import { originLine } from "./origin.js";
import { Policies } from "./policies.js";
import { Practice } from "./practice.js";
import { confirmation, reviewNotice, sharingCard, unsavedWarning } from "./publishing.js";
import { verdict } from "./report.js";
import { setupCard } from "./setup.js";
import { Workshop } from "./workshop.js";

/** @import {State} from "../types.js" */

// As for `.columns` in layout.css.
const oneColumn = matchMedia("(max-width: 860px)");

/**
 * The notice lasts until the panel has been seen.
 * @param {string} name
 * @param {HTMLElement} panel
 */
function offerConfirmation(name, panel) {
  const dismiss = () => notice("publishing", null);
  new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && dismiss()).observe(panel);
  const news = h("p", {}, `A request to publish ${name} waits at the top of this page.`);
  notice("publishing", [news, button("Show it", () => scrollTo(0, 0)), button("Later", dismiss)]);
}

export class GameScreen {
  #title = h("h1", { tabindex: -1 });
  #tags = new Region();
  #origin = new Region();
  #verdict = new Region();
  #progress = new Region();
  #unchecked = h(
    "p",
    { class: "muted", hidden: true },
    "This game runs another library’s code. The leak check V5 and the other checks do not cover it.",
  );
  #confirmation = new Region();
  #leftOut = new Region();
  #review = new Region();
  #practice = new Practice();
  #setup = new Region();
  /** @type {ReturnType<typeof setupCard> & {choices: string} | undefined} */
  #seats;
  #sharing = new Region();
  #rules = new Region();
  #balance = new Balance();
  #ladder = new Ladder();
  #policies = new Policies();
  /** @type {Workshop | undefined} */
  #workshop;
  /** @type {State["environment"] | undefined} */
  #game;
  #aside = h("div", { class: "stack" }, this.#sharing.element, this.#ladder.element, this.#policies.element);

  #columns = h(
    "div",
    { class: "columns" },
    h(
      "div",
      { class: "stack" },
      this.#practice.element,
      h("section", { class: "panel" }, h("h2", {}, "Rules"), this.#rules.element),
      this.#balance.element,
    ),
    this.#aside,
  );

  element = h(
    "div",
    { class: "stack game" },
    h(
      "div",
      { class: "row spread" },
      h("div", { class: "row" }, this.#title, this.#tags.element),
      h("div", { class: "row" }, this.#progress.element, h("span", { role: "status" }, this.#verdict.element)),
    ),
    this.#origin.element,
    this.#unchecked,
    this.#confirmation.element,
    this.#review.element,
    this.#columns,
    agentPanel,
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
    this.#game = game;
    // Another library's game has no source to check, edit or fork.
    const external = game.status === "external";
    this.#unchecked.hidden = !external;
    if (!external && !this.#workshop) {
      this.#workshop = new Workshop(game, () => this.#showSharing());
      this.#columns.append(this.#workshop.element);
    }
    document.title = `${game.name} · ArenaMCP`;
    this.#title.textContent = game.name;
    this.#rules.update(game.rules, () => h("div", { class: "muted" }, rulesText(game.rules)));
    const tags = [...traits(game), ...(game.own ? [`revision ${game.revision}`] : [])];
    this.#tags.update(tags, () => tags.map((tag) => h("span", { class: "tag" }, tag)));
    this.#origin.update(game.origin, () => originLine(game.origin));
    this.#verdict.update([report, !progress], () => report && !progress && verdict(report));
    this.#progress.update(progress, () => [
      progress && h("span", { class: "muted small" }, progress.stage),
      progress && h("progress", { value: progress.fraction, "aria-label": "Checking" }),
    ]);
    this.#showConfirmation(game);
    this.#showSetup(game);
    this.#policies.update(game);
    const standing = [game.revision, game.published_revision, game.awaiting_confirmation, game.review];
    this.#review.update(standing, () => !game.awaiting_confirmation && reviewNotice(game));
    this.#showSharing();
    this.#balance.update(game);
    this.#ladder.update(game);
    return Promise.all([this.#practice.update(game), this.#workshop?.update(game)]);
  }

  /** @param {boolean} calledHere An agent in this very tab may lead the person away from all but their own text. */
  isBusy(calledHere) {
    const editor = this.#workshop?.editor;
    const isWriting = editor?.unsavedIn() === "here" || (this.#game?.own && editor?.hasFocus());
    const isOccupied = editor?.hasFocus() || this.#game?.awaiting_confirmation || this.#seats?.isChanged();
    return Boolean(isWriting || (isOccupied && !calledHere));
  }

  /** @param {string | null} [id] A game that the server no longer shows. */
  lose(id) {
    if (id && this.#game?.id === id) explainAbsence(this.#game, this.#workshop?.editor.abandon() ?? null);
  }

  /** @param {State["environment"]} game The chosen seats outlast a revision that cannot be played. */
  #showSetup(game) {
    const { why_unplayable, seat_counts, talk } = game;
    const choices = JSON.stringify([seat_counts, talk]);
    if (!why_unplayable) {
      if (this.#seats?.choices !== choices) this.#seats = { ...setupCard(game), choices };
      this.#seats.offer(game);
    }
    this.#setup.update([choices, why_unplayable], () => {
      const problem = h("p", { class: "fail" }, why_unplayable);
      return why_unplayable
        ? h("section", { class: "panel" }, h("h2", {}, "Not playable yet"), problem)
        : this.#seats?.element;
    });
  }

  #showSharing() {
    const game = this.#game;
    if (!game) return;
    const unsavedIn = this.#workshop?.editor.unsavedIn() ?? null;
    const save = async () => Boolean(await this.#workshop?.save());
    const remove = () => this.element.appendChild(gameDeletionDialog(this.#game ?? game)).showModal();
    const { revision, published_revision, awaiting_confirmation, review, proof_url } = game;
    this.#leftOut.update([unsavedIn, revision], () => unsavedWarning(unsavedIn, revision));
    this.#sharing.update([revision, published_revision, awaiting_confirmation, review, proof_url, unsavedIn], () =>
      sharingCard(game, { unsavedIn, save, remove }),
    );
  }

  /** @param {State["environment"]} game */
  #showConfirmation(game) {
    const pending = game.awaiting_confirmation && game.code_hash;
    this.#confirmation.update(pending, () => {
      notice("publishing", null);
      if (!pending) return null;
      const panel = confirmation(game, this.#leftOut.element);
      if (this.#workshop?.element.contains(document.activeElement)) offerConfirmation(game.name, panel);
      else scrollTo(0, 0);
      return panel;
    });
  }

  dispose() {
    oneColumn.removeEventListener("change", this.#placeSetup);
    notice("publishing", null);
    this.#workshop?.editor.dispose();
    this.#practice.dispose();
    this.#balance.dispose();
    this.#ladder.dispose();
  }
}
