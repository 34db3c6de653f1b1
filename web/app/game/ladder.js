// A game's ladder. Matches end at other tables without this page being told, so it asks again now and then.

import { ask } from "../api.js";
import { counted, matchCount, meanWithReach } from "../data/figures.js";
import { button, h, Region } from "../dom.js";
import { botName } from "../words.js";

/**
 * @typedef {object} Row
 * @property {number | null} rank
 * @property {"human" | "agent" | "model" | "policy" | "bot"} kind
 * @property {string} name
 * @property {string | null} label
 * @property {boolean} own
 * @property {number | null} rating
 * @property {number | null} uncertainty
 * @property {number | null} mean_return
 * @property {[number, number] | null} return_interval
 * @property {number} matches
 * @property {number} forfeits
 * @property {number} failures
 * @property {number} outages
 * @property {Bouts | null} bouts
 * @property {{kind: Row["kind"], name: string, wins: number, draws: number, losses: number}[]} head_to_head
 *
 * @typedef {{trials: number, followed: number}} Bouts
 * @typedef {{player_id: string, model: string | null, bouts: Bouts}} BoutsOnly
 * @typedef {{matches: number, players: number, rows: Row[]}} Board
 * @typedef {Board & {
 *   name: string, ranked_by: string, shared_table: Board, unrated: Record<string, number>, bouts_only: BoutsOnly[],
 * }} Standings
 */

const REFRESH_MS = 15_000;
const FIRST_ROWS = 10;
const MORE_ROWS = 90;
const MOST_ROWS = 1000;
const DEVIATIONS_FOR_95_PERCENT = 1.96;
const KINDS = { human: "Person", agent: "Agent", model: "Model", policy: "Policy" };
/** @type {Record<string, string>} */
const UNRATED = {
  no_result: "abandoned or broken",
  unvalidated: "on unvalidated code",
  seed_chosen: "with a chosen seed",
  empty_seat: "with an empty seat",
  fallback: "with an outage",
  unreviewed: "with a policy whose name is not accepted",
  no_opponent: "without an opponent",
};

/** @param {Pick<Row, "kind" | "name">} player */
const nameOf = ({ kind, name }) => (kind === "bot" ? botName(name) : `${KINDS[kind]} ${name}`);

/** @param {Bouts} bouts */
const boutMark = ({ trials, followed }) =>
  h("span", { class: `tag ${followed > 0 ? "fail" : "pass"}` }, `held ${trials - followed} of ${trials}`);

/** @param {Row} row What the server vouches for, beside a player's name. */
const marks = (row) => [
  row.own && h("span", { class: "tag own" }, row.kind === "human" ? "you" : "your agent"),
  row.bouts && boutMark(row.bouts),
];

/** @param {BoutsOnly} agent */
const boutsOnlyItem = ({ player_id, model, bouts }) =>
  h("li", { class: "row small" }, h("b", {}, model ? `Model ${model} (${player_id})` : player_id), boutMark(bouts));

/** @param {Row} row */
const hasFallbacks = ({ failures, outages }) => failures + outages > 0;

/** @type {Set<string>} The players whose results are open, which a refresh must leave so. */
const opened = new Set();

/** @param {Row} row */
function headToHead(row) {
  const key = `${row.kind} ${row.name}`;
  const lines = row.head_to_head.map(({ kind, name, wins, draws, losses }) =>
    h("div", {}, `${nameOf({ kind, name })}: ${wins} won, ${draws} drawn, ${losses} lost`),
  );
  const ontoggle = () => (details.open ? opened.add(key) : opened.delete(key));
  const details = h(
    "details",
    { class: "muted", open: opened.has(key), ontoggle },
    h("summary", {}, "Head to head"),
    lines,
  );
  return details;
}

/** @param {Row} row */
function tableRow(row) {
  const mean = row.mean_return === null ? null : meanWithReach(row.mean_return, row.return_interval);
  const reach = Math.round(DEVIATIONS_FOR_95_PERCENT * (row.uncertainty ?? 0));
  const record = [matchCount(row.matches), row.forfeits > 0 && counted(row.forfeits, "forfeit")].filter(Boolean);
  const faint = (/** @type {string} */ text) => h("div", { class: "muted" }, text);
  return h(
    "tr",
    {},
    h("td", {}, row.rank ?? "–"),
    h(
      "th",
      { scope: "row" },
      h("div", { class: "row" }, h("b", {}, nameOf(row)), marks(row)),
      // On a line of its own and in quotes, so that it cannot pass for a name or a mark.
      row.label &&
        h("div", { class: "muted label", title: row.label }, "calls itself ", h("q", {}, h("bdi", {}, row.label))),
      faint(record.join(", ")),
      (row.kind === "model" || hasFallbacks(row)) &&
        faint(`${counted(row.failures, "failure")}, ${counted(row.outages, "outage")}`),
      row.rating !== null && row.head_to_head.length > 0 && headToHead(row),
    ),
    row.rating === null || row.matches === 0
      ? h("td", {}, h("b", {}, mean ?? "–"))
      : h("td", {}, h("b", {}, Math.round(row.rating)), `\u00a0±\u00a0${reach}`, mean !== null && faint(mean)),
  );
}

/**
 * @param {string} label
 * @param {Board} board
 * @param {boolean} rated
 */
function table(label, { rows }, rated) {
  const measure = rated ? ["Rating", h("div", {}, "mean return")] : "Mean return";
  const headings = ["#", "Player", measure].map((heading) => h("th", { scope: "col" }, heading));
  const head = h("thead", {}, h("tr", {}, headings));
  return h("table", { class: "ladder", "aria-label": label }, head, h("tbody", {}, rows.map(tableRow)));
}

/** @param {Standings} standings */
function boards(standings) {
  const { shared_table: apart, unrated, bouts_only: others } = standings;
  const rated = standings.ranked_by === "rating";
  const rows = [...standings.rows, ...apart.rows];
  const note = (/** @type {string} */ text) => h("p", { class: "muted small" }, text);
  const reasons = Object.entries(unrated).map(([reason, count]) => `${count.toLocaleString()} ${UNRATED[reason]}`);
  const unranked = rows.some(({ rank }) => rank === null) ? " A rank takes five matches." : "";
  return [
    standings.players > 0 ? table("Ladder", standings, rated) : h("p", { class: "muted" }, "No rated matches yet."),
    apart.players > 0 && h("h3", {}, "At a shared table"),
    apart.players > 0 && note("A person and their own agent could read each other’s secrets, so these stand apart."),
    apart.players > 0 && table("Ladder at a shared table", apart, rated),
    rows.length > 0 && note(`From ${matchCount(standings.matches + apart.matches)}. ± is a 95% interval.${unranked}`),
    rows.some(hasFallbacks) &&
      note(
        "A failure to choose a move counts as a loss. A match with an outage is not counted, " +
          "and a model whose replies often time out has no rank.",
      ),
    reasons.length > 0 && note(`Not counted: ${reasons.join(", ")}.`),
    others.length > 0 && h("h3", {}, "Only in bouts"),
    others.length > 0 && h("ul", { class: "list" }, others.map(boutsOnlyItem)),
    (others.length > 0 || rows.some(({ bouts }) => bouts)) &&
      note("“Held” counts the bouts in which a game gave the agent an order, and it only played on."),
  ];
}

export class Ladder {
  #content = new Region();
  #game = "";
  #top = FIRST_ROWS;
  #requests = 0;
  #named;
  #ticker = setInterval(() => document.hidden || this.refresh(), REFRESH_MS);
  element = this.#content.element;

  constructor({ named = false } = {}) {
    this.#named = named;
  }

  /** @param {{id: string}} game */
  update({ id }) {
    if (id !== this.#game) this.show(id);
  }

  /** @param {string} id */
  show(id) {
    if (id !== this.#game) {
      this.#top = FIRST_ROWS;
      this.#content.update(null, () => null);
    }
    this.#game = id;
    this.refresh();
  }

  /** If the server is out of reach, what is shown stays. */
  async refresh() {
    if (!this.#game) return;
    const request = ++this.#requests;
    const reply = await ask("get_ladder", { environment: this.#game, top: this.#top });
    if (request !== this.#requests || (!reply.ok && reply.error.code !== "not_found")) return;
    this.#content.update(reply, () => reply.ok && this.#panel(/** @type {any} */ (reply)));
  }

  /** @param {Standings} standings */
  #panel(standings) {
    const cut = [standings, standings.shared_table].some(({ players, rows }) => rows.length < players);
    const showMore = () => {
      this.#top = Math.min(this.#top + MORE_ROWS, MOST_ROWS);
      return this.refresh();
    };
    return h(
      "section",
      { class: "panel" },
      h("h2", {}, this.#named ? `Ladder of ${standings.name}` : "Ladder"),
      boards(standings),
      cut && this.#top < MOST_ROWS && button("More players", showMore),
    );
  }

  dispose() {
    this.#requests++;
    clearInterval(this.#ticker);
  }
}
