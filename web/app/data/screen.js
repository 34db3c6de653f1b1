// The table's finished matches: to browse, plot, download and delete. It fetches what it shows by itself.

import { agentPanel } from "../agent-panel.js";
import { ask, UNREACHABLE } from "../api.js";
import { command, showError, showNews } from "../commands.js";
import { button, h, Region } from "../dom.js";
import { Ladder } from "../game/ladder.js";
import { readAddress, writeAddress } from "./address.js";
import { deletionDialog } from "./confirm.js";
import { Downloads } from "./downloads.js";
import { matchCount } from "./figures.js";
import { contradicts, Filters } from "./filters.js";
import { lastPage, matchesToDelete, matchList, PAGE_SIZE, pager } from "./matches.js";
import { plotPanels } from "./plots.js";

/** @import {State} from "../types.js" */
/** @import {PlayedGame} from "./filters.js" */
/** @import {Finished} from "./matches.js" */
/** @typedef {{total: number, games: string[], latest: number | null}} Count The most played game comes first. */

const RETRY_MS = 2000;
const NONE = { total: 0, games: [], latest: null };
const LOSS = "Moves and results leave the server and the ladder. Files that were already downloaded stay as they are.";

export class DataScreen {
  #title = h("h1", { tabindex: -1 }, "Your data");
  #summary = h("p", { class: "muted", role: "status" }, "Loading…");
  #page = readAddress().page;
  /** The address's filters, until they have been compared with what this table has played. */
  #given = readAddress().filters;
  #filters = new Filters(this.#given, () => {
    this.#page = 0;
    this.#load();
  });
  #nothing = new Region();
  #plots = new Region();
  #list = new Region();
  #pager = new Region();
  #downloads = new Downloads();
  #deleteAll = new Region();
  #ladder = new Ladder({ named: true });
  #found = h(
    "div",
    { class: "stack", hidden: true },
    h("div", { class: "plots" }, this.#plots.element),
    h(
      "div",
      { class: "columns" },
      h("section", { class: "panel" }, h("h2", {}, "Matches"), this.#list.element, this.#pager.element),
      h("div", { class: "stack" }, this.#downloads.element, this.#ladder.element, this.#deleteAll.element),
    ),
  );
  /** @type {PlayedGame[] | null} Null until they have been fetched afresh. */
  #games = null;
  #stateShown = "";
  #loads = 0;
  /** @type {{count: Count, filters: Record<string, string>}} What the summary says, which the list must agree with. */
  #counted = { count: NONE, filters: {} };
  /** @type {number | undefined} */
  #retry;

  element = h(
    "div",
    { class: "stack data" },
    h("div", {}, this.#title, this.#summary),
    this.#filters.element,
    this.#nothing.element,
    this.#found,
    agentPanel,
  );

  constructor() {
    document.title = "Your data · ArenaMCP";
  }

  /** @param {State} state */
  async update({ table, data, live_matches }) {
    this.#downloads.setTable(table.export_url);
    const state = JSON.stringify([data.attended, live_matches.map((match) => match.match_id)]);
    if (state === this.#stateShown) return;
    this.#stateShown = state;
    this.#games = null;
    this.#load(); // Not awaited, since an agent's call may be waiting for this update.
  }

  /** The address keeps all else, and an open dialog makes any screen busy. */
  isBusy() {
    return this.#filters.hasHalfTypedDay();
  }

  async #load() {
    const load = ++this.#loads;
    clearTimeout(this.#retry);
    this.element.setAttribute("aria-busy", "true");
    if (!this.#games) {
      const played = await this.#fetch(load, "list_played");
      if (!played) return;
      this.#games = played.games;
      this.#filters.update(played.games, played.players);
      this.#reportDroppedFilters();
    }
    writeAddress(this.#filters.chosen, this.#page);
    const filters = this.#filters.current();
    /** @type {Count | null} */
    const count = contradicts(filters) ? NONE : await this.#fetch(load, "count_matches", { filters });
    if (!count) return;
    this.#counted = { count, filters };
    this.#showCount(count, filters);
    if (count.total > 0)
      await Promise.all([this.#turnTo(this.#page), this.#countDownloads(filters), this.#plot(count, filters)]);
    if (load === this.#loads) this.element.removeAttribute("aria-busy");
  }

  #reportDroppedFilters() {
    const dropped = Object.entries(this.#given).filter(
      ([name, value]) => value && this.#filters.chosen[name] !== value,
    );
    this.#given = {};
    const named = dropped.map((pair) => `\`${pair.join("=").slice(0, 60)}\``).slice(0, 3);
    if (named.length > 0) showNews(`Your matches cannot be filtered by ${named.join(" or ")}, so that is left out.`);
  }

  /**
   * @param {number} load
   * @param {string} name
   * @param {object} [input]
   * @returns {Promise<any>} Null after a failure, or if a later load has begun.
   */
  async #fetch(load, name, input) {
    const reply = await ask(name, input);
    if (load !== this.#loads) return null;
    if (reply.ok) return reply;
    this.#loads++;
    this.#summary.textContent = reply.error.message;
    this.#found.hidden = true;
    this.#nothing.replace(null);
    this.element.removeAttribute("aria-busy");
    if ([UNREACHABLE, "unavailable"].includes(reply.error.code)) this.#retry = setTimeout(() => this.#load(), RETRY_MS);
    return null;
  }

  /**
   * @param {Count} count
   * @param {Record<string, string>} filters
   */
  #showCount({ total, latest }, filters) {
    const filtered = Object.keys(filters).length > 0;
    this.#summary.textContent = `${matchCount(total)} finished at this table${filtered ? ", with these filters" : ""}.`;
    this.#found.hidden = total === 0;
    this.#nothing.replace(total === 0 && nothingYet(Boolean(this.#games?.length)));
    this.#downloads.setFilters(filters);
    this.#deleteAll.update([filters, total, latest], () => {
      const label = total === 1 ? "Delete this match" : `Delete ${filtered ? "these" : "all"} ${matchCount(total)}`;
      return button(label, () => this.#deleteMany(label, total, { filters, latest }), { class: "danger" });
    });
  }

  /** @param {number} wanted */
  async #turnTo(wanted) {
    const counted = this.#counted;
    const { count, filters } = counted;
    const number = Math.min(wanted, lastPage(count.total));
    this.#page = number;
    writeAddress(this.#filters.chosen, number);
    const range = { offset: number * PAGE_SIZE, limit: PAGE_SIZE };
    const reply = await this.#fetch(this.#loads, "list_finished_matches", { filters, ...range });
    if (!reply || number !== this.#page || counted !== this.#counted) return;
    this.#list.update(reply.matches, () => matchList(reply.matches, (match) => this.#deleteOne(match)));
    this.#pager.replace(pager(number, count.total, (to) => this.#turnTo(to)));
  }

  /** @param {Record<string, string>} filters */
  async #countDownloads(filters) {
    const reply = await this.#fetch(this.#loads, "count_downloads", { filters });
    if (reply) this.#downloads.describe(reply.formats);
  }

  /**
   * @param {Count} count
   * @param {Record<string, string>} filters
   */
  async #plot({ games: [mostPlayed, ...others] }, filters) {
    const name = this.#games?.find(({ id }) => id === mostPlayed)?.name ?? mostPlayed;
    this.#ladder.show(mostPlayed);
    const plots = await this.#fetch(this.#loads, "plot_matches", { filters, returns_in: mostPlayed });
    if (plots) this.#plots.replace(plotPanels(plots, name, others.length > 0));
  }

  /** @param {Finished} match */
  #deleteOne(match) {
    const others = match.shared && "Another table took part. The match is one record, so they will lose it too.";
    this.#confirm("Delete this match?", matchesToDelete([match], 1), others, "delete_match", {
      match_id: match.match_id,
    });
  }

  /**
   * @param {string} label
   * @param {number} total
   * @param {object} selection
   */
  async #deleteMany(label, total, selection) {
    const { ok, error, shared, matches } = await ask("preview_deletion", selection);
    if (!ok) return showError(error.message);
    const others = shared > 0 && `Another table took part in ${matchCount(shared)}, and will lose that record too.`;
    this.#confirm(`${label}?`, matchesToDelete(matches, total), others, "delete_matches", selection);
  }

  /**
   * @param {string} question
   * @param {HTMLElement} matches
   * @param {string | false} others
   * @param {string} name
   * @param {object} input
   */
  #confirm(question, matches, others, name, input) {
    const dialog = deletionDialog(question, matches, [LOSS, others], async () => {
      await command(name, input);
      dialog.close();
      this.#title.focus({ preventScroll: true }); // The button that had it is about to go.
    });
    this.element.append(dialog);
    dialog.showModal();
  }

  dispose() {
    this.#loads++;
    clearTimeout(this.#retry);
    this.#ladder.dispose();
  }
}

/** @param {boolean} hasMatches */
function nothingYet(hasMatches) {
  const content = hasMatches
    ? [h("h2", {}, "No match passes these filters"), h("p", { class: "muted" }, "Loosen one, or clear them all.")]
    : [
        h("h2", {}, "Nothing here yet"),
        h(
          "p",
          { class: "muted" },
          "Each match that you or your agent finish appears here, to replay, plot and download.",
        ),
        h("a", { class: "button primary", href: "/" }, "Choose a game"),
      ];
  return h("section", { class: "panel nothing" }, content);
}
