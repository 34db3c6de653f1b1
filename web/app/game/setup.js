// Choosing the seats and starting a match.

import { myLevelButton } from "../bots.js";
import { command } from "../commands.js";
import { button, h, Region, select } from "../dom.js";
import { BOT_NAMES, botName } from "../words.js";

/** @import {Environment} from "../types.js" */

/** @type {[string, string][]} */
const SEAT_KINDS = [
  ["human", "You"],
  ["agent", "Your agent"],
  ["open", "A guest, by invite"],
  ["anyone", "Anyone on this server"],
];
/** @type {[number, string][]} */
const CLOCKS = [
  [0, "None"],
  [15, "15 seconds a move"],
  [60, "1 minute a move"],
  [300, "5 minutes a move"],
];

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
const field = (label, control) => h("label", { class: "field" }, h("span", { class: "muted" }, label), control);

/** @param {Environment} game */
export function setupCard(game) {
  /** @param {number} count */
  const lineup = (count, start = ["human", "agent"]) =>
    Array.from({ length: count }, (_, seat) => start[seat] ?? "random");
  let seats = lineup(game.usual_seat_count ?? 2);
  let moveSeconds = 0;
  let isChanged = false;
  const noteChange = () => {
    isChanged = true;
  };
  /** @type {[string, string][]} */
  let kinds = [];
  const seatFields = new Region();
  const talk = h("input", { type: "checkbox" });
  const seed = h("input", { placeholder: "Random", maxlength: 200 });

  /**
   * A table has one person and one agent, so choosing either for a second seat swaps the two seats.
   * @param {number} seat
   * @param {string} kind
   */
  function assign(seat, kind) {
    const holder = ["human", "agent"].includes(kind) ? seats.indexOf(kind) : -1;
    if (holder >= 0) seats[holder] = seats[seat];
    seats[seat] = kind;
    drawSeats();
  }
  function drawSeats() {
    seatFields.replace(
      seats.map((kind, seat) =>
        field(
          `Seat ${seat}`,
          select(kinds, kind, (to) => assign(seat, to)),
        ),
      ),
    );
  }
  const resize = (/** @type {string} */ count) => {
    seats = lineup(Number(count), seats);
    drawSeats();
  };
  const setClock = (/** @type {string} */ seconds) => {
    moveSeconds = Number(seconds);
  };
  const start = () =>
    command("start_match", {
      environment: game.id,
      seats,
      seed: seed.value.trim() || null,
      move_seconds: moveSeconds || null,
      talk: talk.checked || null,
    });

  /** @param {Environment} latest A new policy must not undo the seats that have been chosen. */
  function offer({ has_house_bot, policies, models }) {
    const bots = Object.keys(BOT_NAMES).filter((bot) => bot !== "house" || has_house_bot);
    const others = [...bots, ...policies.map((policy) => policy.seat), ...models];
    if (
      others.join() ===
      kinds
        .slice(SEAT_KINDS.length)
        .map(([kind]) => kind)
        .join()
    )
      return;
    kinds = [...SEAT_KINDS, ...others.map((kind) => /** @type {[string, string]} */ ([kind, botName(kind)]))];
    seats = seats.map((kind) => (kinds.some(([known]) => known === kind) ? kind : "random"));
    drawSeats();
  }

  /** @type {[number, string][]} */
  const counts = game.seat_counts.map((count) => [count, String(count)]);
  const element = h(
    "section",
    { class: "panel", oninput: noteChange },
    h("h2", {}, "Play"),
    counts.length > 1 && field("Players", select(counts, seats.length, resize)),
    seatFields.element,
    field("Clock", select(CLOCKS, 0, setClock)),
    field("Seed", seed),
    game.talk === "optional" && h("label", { class: "row" }, talk, "Let the seats chat"),
    button("Start the match", start, { class: "primary" }),
    game.usual_seat_count !== 1 && myLevelButton(game),
  );
  return { element, offer, isChanged: () => isChanged };
}
