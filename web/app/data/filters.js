// The controls that choose matches. They speak the names and values of a download's address.

import { button, h, Region, select } from "../dom.js";
import { interfaceName, playerName } from "../words.js";

/** @typedef {{id: string, name: string, revisions: number[]}} PlayedGame */
/** @typedef {Record<string, [value: string, label: string][]>} Players By filter, who has played at this table. */

const PLAYER_FILTERS = Object.entries({ player_id: "Player", model: "Model", policy: "Policy" });

/** @type {Record<string, string[]>} */
const INTERFACES_OF = { human: ["human_ui"], agent: ["webmcp", "mcp", "http", "llm", "policy"], bot: ["bot"] };

/** @type {Record<string, string>} */
export const ENDINGS = {
  terminal: "Game over",
  max_steps: "Move limit",
  resigned: "Resigned",
  timeout: "Out of time",
  forfeited: "Forfeited by a policy",
  abandoned: "Abandoned",
  game_error: "Game broke",
};

/** @type {[name: string, label: string, options: [string, string][]][]} */
const CHOICES = [
  [
    "player_type",
    "Kind of player",
    [
      ["human", "Person"],
      ["agent", "Agent or model"],
      ["bot", "Bot"],
    ],
  ],
  [
    "interface",
    "Who moved by",
    Object.values(INTERFACES_OF)
      .flat()
      .map((route) => [route, interfaceName(route)]),
  ],
  ["end_reason", "Ending", Object.entries(ENDINGS)],
];

const DAYS = { since: "From", until: "To" };

/**
 * The list shows local times, so a day is the reader's own.
 * @param {string} day
 * @param {number} daysLater
 */
function midnight(day, daysLater) {
  const moment = new Date(`${day}T00:00`);
  moment.setDate(moment.getDate() + daysLater);
  return moment.toISOString();
}

/** @param {Record<string, string>} filters The server refuses such filters, in words that are meant for programmers. */
export const contradicts = ({ since, until, player_type, interface: route }) =>
  since >= until || Boolean(player_type && route && !INTERFACES_OF[player_type].includes(route));

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
const field = (label, control) => h("label", {}, h("span", { class: "muted small" }, label), control);

export class Filters {
  /** @type {Record<string, string>} What the controls show. */
  chosen;
  #gameFields = new Region();
  #playerFields = new Region();
  #otherFields = new Region();
  #clear = button("Clear filters", () => this.#reset(), { class: "quiet" });
  /** @type {PlayedGame[]} */
  #games = [];
  /** @type {Players} */
  #players = {};
  #changed;
  element = h(
    "section",
    { class: "panel filters", "aria-label": "Filters", hidden: true },
    this.#gameFields.element,
    this.#playerFields.element,
    this.#otherFields.element,
    this.#clear,
  );

  /**
   * @param {Record<string, string>} given Whatever no control can show is dropped, so nothing filters unseen.
   * @param {() => void} changed
   */
  constructor(given, changed) {
    const names = [
      "environment",
      "revision",
      ...[...PLAYER_FILTERS, ...CHOICES].map(([name]) => name),
      ...Object.keys(DAYS),
    ];
    this.chosen = Object.fromEntries(Object.entries(given).filter(([name]) => names.includes(name)));
    this.#changed = changed;
    this.#showOthers();
  }

  /** @returns {Record<string, string>} As the server takes them. */
  current() {
    const { since, until } = this.chosen;
    return { ...this.chosen, ...(since && { since: midnight(since, 0) }), ...(until && { until: midnight(until, 1) }) };
  }

  hasHalfTypedDay() {
    return this.element.querySelector("input:invalid") !== null;
  }

  /**
   * A game, a revision or a player that has no match left is no longer chosen.
   * @param {PlayedGame[]} games
   * @param {Players} players
   */
  update(games, players) {
    [this.#games, this.#players] = [games, players];
    this.element.hidden = games.length === 0;
    if (games.length === 0) this.#forget();
    const { chosen } = this;
    const game = games.find(({ id }) => id === chosen.environment);
    const revisions = game?.revisions.map(String) ?? [];
    if (!game) delete chosen.environment;
    if (!revisions.includes(chosen.revision)) delete chosen.revision;
    const twins = (/** @type {string} */ name) => games.filter((other) => other.name === name).length > 1;
    this.#gameFields.update([games, chosen.environment, chosen.revision], () => [
      this.#choice(
        "environment",
        "Game",
        games.map(({ id, name }) => [id, twins(name) ? `${name} (${id})` : name]),
      ),
      (revisions.length > 1 || "revision" in chosen) &&
        this.#choice(
          "revision",
          "Revision",
          revisions.map((number) => [number, number]),
        ),
    ]);
    this.#playerFields.update([players, PLAYER_FILTERS.map(([name]) => chosen[name])], () =>
      PLAYER_FILTERS.map(([name, label]) =>
        this.#choice(
          name,
          label,
          players[name].map(([id, text]) => [id, id.startsWith("bot:") ? playerName(id) : text]),
        ),
      ),
    );
    this.#offerToClear();
  }

  #offerToClear() {
    this.#clear.disabled = Object.keys(this.chosen).length === 0 && !this.hasHalfTypedDay();
  }

  #showOthers() {
    const choices = CHOICES.map((choice) => this.#choice(...choice));
    this.#otherFields.replace([...choices, ...Object.entries(DAYS).map((day) => this.#day(...day))]);
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {[string, string][]} options
   */
  #choice(name, label, options) {
    if (!options.some(([value]) => value === this.chosen[name])) delete this.chosen[name];
    const control = select([["", "Any"], ...options], this.chosen[name] ?? "", (value) => this.#set(name, value));
    return options.length > 0 && field(label, control);
  }

  /**
   * @param {string} name
   * @param {string} label
   */
  #day(name, label) {
    // A day that is partly erased filters nothing. Nor does a year that passes through 0002 and 0020 as it is typed.
    const day = () => (input.validity.valid ? input.value : "");
    const range = { min: "1971-01-01", max: "9998-12-31" };
    const input = h("input", {
      type: "date",
      ...range,
      value: this.chosen[name],
      onchange: () => this.#set(name, day()),
      onkeyup: () => this.#offerToClear(), // An unfinished day raises no change.
    });
    if (!day()) {
      input.value = "";
      delete this.chosen[name];
    }
    return field(label, input);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #set(name, value) {
    if (name === "environment") delete this.chosen.revision;
    if (value) this.chosen[name] = value;
    else delete this.chosen[name];
    this.update(this.#games, this.#players);
    this.#changed();
  }

  #forget() {
    this.chosen = {};
    this.#showOthers();
  }

  #reset() {
    this.#forget();
    this.#set("environment", "");
    this.element.querySelector("select")?.focus();
  }
}
