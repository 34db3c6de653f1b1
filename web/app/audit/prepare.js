// Choosing what to audit.

import { ask } from "../api.js";
import { command } from "../commands.js";
import { button, h, Region, select } from "../dom.js";

/** @type {[string, string][]} */
const SHOPS = [
  ["vulnerable", "Checkout, vulnerable release"],
  ["fixed", "Checkout, fixed release"],
];
const GAME = "game:";

export class Preparation {
  #target = SHOPS[0][0];
  #lastPrepared = this.#target;
  #choice = new Region();
  #note = h("p", { class: "muted small" });

  /** @param {(auditId: string) => unknown} onPrepared */
  constructor(onPrepared) {
    const prepare = async () => {
      const input = this.#target.startsWith(GAME)
        ? { target: "game", environment: this.#target.slice(GAME.length) }
        : { target: "checkout", release: this.#target };
      const reply = await command("start_generated_release_audit", input);
      if (!reply.ok) return;
      this.#lastPrepared = this.#target;
      onPrepared(reply.audit_id);
    };
    this.element = h(
      "section",
      { class: "panel" },
      h("h2", {}, "New audit"),
      this.#choice.element,
      this.#note,
      button("Prepare", prepare),
    );
    this.#offer([]);
    ask("list_environments").then(({ environments = [] }) => this.#offer(environments));
  }

  isHalfFilled() {
    return this.#target !== this.#lastPrepared;
  }

  /** @param {{id: string, name: string}[]} games */
  #offer(games) {
    /** @type {[string, string][]} */
    const options = games.map(({ id, name }) => [GAME + id, `Game: ${name}`]);
    const choose = (/** @type {string} */ target) => {
      this.#target = target;
      this.#note.textContent = target.startsWith(GAME)
        ? "A dozen moves, played on a scratch copy of this server. They reach no log or ladder here."
        : "A practice shop whose preview tool says that it is read-only. No real money moves.";
    };
    this.#choice.replace(select([...SHOPS, ...options], this.#target, choose, { "aria-label": "Target" }));
    choose(this.#target);
  }
}
