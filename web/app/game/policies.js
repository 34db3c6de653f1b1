// A game's policies: who has entered one, and uploading or withdrawing one's own.

import { ask } from "../api.js";
import { command } from "../commands.js";
import { connection } from "../connection.js";
import { askTwice, h, Region } from "../dom.js";
import { uploadButton } from "./files.js";

/** @import {Environment, Policy} from "../types.js" */

/** @type {Record<string, string>} */
const STATUS_WORDS = { awaiting_review: "waiting for the operator", refused: "refused by the operator" };

export class Policies {
  #game = "";
  #list = new Region();
  #name = h("input", { maxlength: 40, placeholder: "The file’s name", autocomplete: "off" });
  #outcome = h("p", { role: "status" });
  element = h(
    "section",
    { class: "panel", "aria-label": "Policies" },
    h("h2", {}, "Policies"),
    this.#list.element,
    h(
      "p",
      { class: "muted small" },
      "A policy is a program that takes a seat: a JavaScript file with ",
      h("code", {}, "function act(turn, game)"),
      ". Its source stays private.",
    ),
    h("label", { class: "field" }, h("span", { class: "muted" }, "Name"), this.#name),
    h(
      "div",
      { class: "row" },
      uploadButton((source, file) => this.#submit(source, file), "Upload a policy"),
    ),
    this.#outcome,
  );

  /** @param {Environment} game */
  update({ id, policies, why_unplayable }) {
    this.#game = id;
    this.element.style.display = why_unplayable ? "none" : "";
    this.#list.update(
      policies,
      () =>
        policies.length > 0 &&
        h(
          "ul",
          { class: "list" },
          policies.map((one) => this.#item(one)),
        ),
    );
  }

  /** @param {Policy} policy */
  #item({ name, version, status, by, own, note }) {
    const withdraw = () => command("withdraw_policy", { environment: this.#game, name });
    const tags = [own ? "yours" : by === "operator" && "the operator’s", STATUS_WORDS[status]];
    return h(
      "li",
      { class: "stack" },
      h(
        "div",
        { class: "row" },
        h("b", {}, name),
        h("span", { class: "muted" }, `version ${version}`),
        tags.map((tag) => tag && h("span", { class: "tag" }, tag)),
        own && askTwice("Withdraw", "Keep it", withdraw),
      ),
      note && h("p", { class: "muted small" }, note),
    );
  }

  /**
   * @param {string} source
   * @param {string} file
   */
  async #submit(source, file) {
    const name = this.#name.value.trim() || file.replace(/\.\w+$/, "").replace(/[^\w-]/g, "_");
    this.#say("Playing its trial matches…", "muted");
    const reply = await ask("submit_policy", { environment: this.#game, name, source });
    if (!reply.ok) return this.#say(reply.error.message, "fail");
    this.#say(
      `${name} passed its trial of ${reply.trial.moves} moves. ${reply.message ?? "Choose it for a seat above."}`,
      "pass",
    );
    await connection.sync();
  }

  /**
   * @param {string} text
   * @param {string} className
   */
  #say(text, className) {
    Object.assign(this.#outcome, { textContent: text, className });
  }
}
