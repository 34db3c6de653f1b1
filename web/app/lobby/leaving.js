// The ways out of a live match.

import { command } from "../commands.js";
import { askTwice } from "../dom.js";

/** @import {Seat} from "../types.js" */

/**
 * @param {string} match_id
 * @param {Seat[]} seats
 * @param {boolean} hosted By this table.
 */
export function leaveButton(match_id, seats, hosted) {
  const leave = () => command("leave_match", { match_id });
  const has = (/** @type {string} */ kind) => seats.some((seat) => seat.kind === kind && seat.own_table);
  if (hosted && seats.some((seat) => seat.kind === "open")) {
    return askTwice("Cancel the match", "Keep waiting", () => command("cancel_match", { match_id }));
  }
  if (has("human")) return askTwice("Resign", "Keep playing", leave);
  if (has("agent")) return askTwice("Resign for your agent", "Let it play", leave);
  const onlyBots = seats.every(({ kind }) => !["human", "agent", "open"].includes(kind));
  return onlyBots && askTwice("Stop the match", "Keep watching", leave);
}
